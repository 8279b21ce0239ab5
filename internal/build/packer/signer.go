package packer

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/codesign"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Signers remembers, for one run, whose signature the sign command makes for each platform.
type Signers struct {
	mu    sync.Mutex
	known map[matrix.Platform]string
}

// signer identifies whoever signs now. A script or a certificate store can change that behind the command's back,
// so the only way to know is to sign. The first file of each platform is signed for that in every run.
func (p Packer) signer(ctx context.Context, platform matrix.Platform, file release.Input, sum string) (string, error) {
	if p.Signers == nil {
		return "", nil
	}
	p.Signers.mu.Lock()
	defer p.Signers.mu.Unlock()
	if signer, known := p.Signers.known[platform]; known {
		return signer, nil
	}
	scratch, err := os.MkdirTemp("", fsutil.TempPrefix+"sign-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	sample := filepath.Join(scratch, path.Base(file.Path))
	if err := p.signCopy(ctx, file.Source, sample, sum); err != nil {
		return "", err
	}
	signer, err := signerOf(sample)
	if err != nil {
		return "", err
	}
	if p.Signers.known == nil {
		p.Signers.known = map[matrix.Platform]string{}
	}
	p.Signers.known[platform] = signer
	return signer, nil
}

// signerOf hashes a file's signing certificates. Where it has none, only the very same bytes show the same signer.
func signerOf(signed string) (string, error) {
	content, err := os.ReadFile(signed)
	if err != nil {
		return "", err
	}
	if file, err := binfile.Open(signed); err == nil {
		if certificates := codesign.Certificates(bytes.NewReader(content), file); len(certificates) > 0 {
			return fsutil.HashBytes(bytes.Join(certificates, nil)), nil
		}
	}
	return fsutil.HashBytes(content), nil
}
