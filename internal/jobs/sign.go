package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

// The variables that hold the secret key's text and its password.
const (
	SignKeyVariable      = "GGMLPACK_SIGN_KEY"
	SignPasswordVariable = "GGMLPACK_SIGN_PASSWORD"
)

// Sign signs a release's index with the minisign key in KeyFile, or else in the environment.
type Sign struct{ Release, KeyFile string }

// Signed names the signature's file.
type Signed struct {
	Signature string `json:"signature"`
}

// Run does the job.
func (j Sign) Run(_ context.Context, progress *ui.Progress) (*Signed, error) {
	rel, err := publish.Open(j.Release, publish.Options{})
	if err != nil {
		return nil, err
	}
	signed, err := sign(progress, rel.IndexData, j.KeyFile)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(rel.Dir, signature.File)
	if err := fsutil.WriteFile(path, signed); err != nil {
		return nil, err
	}
	return &Signed{path}, nil
}

func sign(progress *ui.Progress, index []byte, keyFile string) ([]byte, error) {
	key := []byte(os.Getenv(SignKeyVariable))
	if keyFile != "" {
		var err error
		if key, err = os.ReadFile(keyFile); err != nil {
			// The name is left out, as it may be the key itself, given by mistake.
			return nil, fault.Inputf("cannot read the file that --key names: %w", errors.Unwrap(err))
		}
	} else if len(key) == 0 {
		return nil, fault.Inputf("there is no key to sign with; give --key FILE or set %s", SignKeyVariable)
	}
	password := os.Getenv(SignPasswordVariable)
	signed, err := signature.Sign(index, key, password)
	if terminal := int(
		os.Stdin.Fd(),
	); errors.Is(err, signature.ErrPassword) && password == "" &&
		term.IsTerminal(terminal) {
		fmt.Fprint(progress, "Password of the key: ")
		typed, _ := term.ReadPassword(terminal)
		fmt.Fprintln(progress)
		return signature.Sign(index, key, string(typed))
	}
	if errors.Is(err, signature.ErrPassword) {
		err = fmt.Errorf("%w; set %s", err, SignPasswordVariable)
	}
	return signed, err
}
