package jobs

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// signer signs with the minisign key in a file, or else in the environment. It asks for the password at most once.
type signer struct {
	progress *ui.Progress
	keyFile  string
	key      []byte
	password string
}

func newSigner(progress *ui.Progress, keyFile string) *signer {
	return &signer{progress: progress, keyFile: keyFile, password: os.Getenv(SignPasswordVariable)}
}

func (s *signer) sign(data []byte) ([]byte, error) {
	if err := s.readKey(); err != nil {
		return nil, err
	}
	signed, err := signature.Sign(data, s.key, s.password)
	if !errors.Is(err, signature.ErrPassword) {
		return signed, err
	}
	terminal := int(os.Stdin.Fd())
	if s.password != "" || !term.IsTerminal(terminal) {
		return nil, fmt.Errorf("%w; set %s", err, SignPasswordVariable)
	}
	fmt.Fprint(s.progress, "Password of the key: ")
	typed, _ := term.ReadPassword(terminal)
	fmt.Fprintln(s.progress)
	s.password = string(typed)
	return signature.Sign(data, s.key, s.password)
}

// readKey reads the file only once, as it may be a pipe.
func (s *signer) readKey() error {
	if s.key != nil {
		return nil
	}
	if s.keyFile == "" {
		text := os.Getenv(SignKeyVariable)
		if text == "" {
			return fault.Inputf("there is no key to sign with; give --key FILE or set %s", SignKeyVariable)
		}
		s.key = []byte(text)
		return nil
	}
	key, err := limits.Key.ReadFile(s.keyFile)
	if err != nil {
		// The name is left out, as it may be the key itself, given by mistake.
		return fault.Inputf("cannot read the file that --key names: %w", errors.Unwrap(err))
	}
	s.key = key
	return nil
}
