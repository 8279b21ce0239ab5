package jobs

import (
	"context"
	"path/filepath"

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
	signed, err := newSigner(progress, j.KeyFile).sign(rel.IndexData)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(rel.Dir, signature.File)
	if err := fsutil.WriteFile(path, signed); err != nil {
		return nil, err
	}
	return &Signed{path}, nil
}
