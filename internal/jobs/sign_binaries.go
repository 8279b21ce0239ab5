package jobs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/signing"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// SignBinaries runs the configuration's sign command on a finished release. Then it signs the index, if it has a key.
type SignBinaries struct {
	Index  Sign
	Config string
	// IfAny makes it no error that there is no command, or no file for it.
	IfAny bool
}

// SignedBinaries lists the files that were signed. Signature names the index's, if one was written.
type SignedBinaries struct {
	Files     []signing.File `json:"files"`
	Signature string         `json:"signature,omitempty"`
}

// Run does the job.
func (j SignBinaries) Run(ctx context.Context, progress *ui.Progress) (*SignedBinaries, error) {
	files, err := j.signFiles(ctx, progress)
	if err != nil {
		return nil, err
	}
	result := &SignedBinaries{Files: append([]signing.File{}, files...)}
	if j.Index.KeyFile == "" && os.Getenv(SignKeyVariable) == "" {
		if _, err := os.Stat(filepath.Join(j.Index.Release, signature.File)); err == nil && len(files) > 0 {
			progress.Printf("warning: the index has changed, so its signature no longer holds; run `ggmlpack sign` again")
		}
		return result, nil
	}
	signed, err := j.Index.Run(ctx, progress)
	if err != nil {
		return result, fmt.Errorf("the index is not signed, which `ggmlpack sign` does without --binaries: %w", err)
	}
	result.Signature = signed.Signature
	return result, nil
}

func (j SignBinaries) signFiles(ctx context.Context, progress *ui.Progress) ([]signing.File, error) {
	cfg, err := config.Load(j.Config)
	if err != nil {
		return nil, err
	}
	rel, err := release.Open(j.Index.Release)
	if err != nil {
		return nil, err
	}
	if len(cfg.Sign) == 0 {
		if j.IfAny {
			return nil, nil
		}
		return nil, fault.Inputf("the configuration gives no command to sign with; add one to ggmlpack.yaml, " +
			"as in `sign: signtool sign /fd SHA256 /sha1 THUMBPRINT {file}`")
	}
	files, err := signing.Release(ctx, cfg, rel, progress)
	if err == nil && len(files) == 0 && !j.IfAny {
		return nil, fault.Inputf("%s has nothing to sign: only Windows and macOS binaries carry a signature", rel.Dir)
	}
	return files, err
}
