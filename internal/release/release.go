// Package release reads and changes a release folder: index.json and the part archives beside it.
package release

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

const (
	partPrefix = "part-"
	partSuffix = ".tgz"
	// SymbolsDir holds the archives of symbols, and is hidden so that uploading dist/* leaves them behind.
	SymbolsDir = ".symbols"
)

// Release is a release folder.
type Release struct {
	Dir   string
	Index *bundles.Index
}

// Open reads the index of the release in dir. The error wraps fs.ErrNotExist if there is none.
func Open(dir string) (*Release, error) {
	path := filepath.Join(dir, bundles.IndexFile)
	data, err := limits.Index.ReadFile(path)
	if err != nil {
		return nil, fault.Inputf("%s is not a release (%w); `ggmlpack build` makes one", dir, err)
	}
	index, err := bundles.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Release{Dir: dir, Index: index}, nil
}

// Staged returns one of the release's parts with the path of its archive.
func (r *Release) Staged(part bundles.Part) Staged {
	staged := Staged{Part: part, ArchivePath: filepath.Join(r.Dir, part.Archive.Name)}
	if part.Symbols != nil {
		staged.SymbolsPath = filepath.Join(r.Dir, SymbolsDir, part.Symbols.Archive.Name)
	}
	return staged
}

// Walk streams the part's files as [unpack.Walk] does.
func (s Staged) Walk(visit func(file bundles.File, content io.Reader) error) error {
	archive, err := os.Open(s.ArchivePath)
	if err != nil {
		return fmt.Errorf("part %s: %w", s.ID, err)
	}
	defer archive.Close()
	return unpack.Walk(archive, s.Part, visit)
}

// Intact reports whether the archive on disk has the size and SHA-256 that the part states.
func (s Staged) Intact() bool {
	sum, size, err := fsutil.HashFile(s.ArchivePath)
	return err == nil && sum == s.Archive.SHA256 && size == s.Archive.Size
}
