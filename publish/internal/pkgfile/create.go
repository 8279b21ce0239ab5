package pkgfile

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Create writes the package's file at its Path, and describes it in its Artifact. It refuses one that is too large
// for the release's destination.
func (p *Package) Create(rel *publish.Release, fill func(io.Writer) error) error {
	name := filepath.Base(p.Path)
	task := ui.New(rel.Log).Start("pack " + name)
	defer task.End()
	hasher := fsutil.NewHasher()
	err := fsutil.Write(p.Path, func(out io.Writer) error { return fill(io.MultiWriter(out, hasher)) })
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	p.Artifact = publish.Artifact{Name: name, Size: hasher.Size, SHA256: hasher.SHA256()}
	return rel.CheckSize(name, hasher.Size)
}
