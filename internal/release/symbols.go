package release

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

const (
	// keptDir lies in SymbolsDir, and has a folder for each release whose symbols must outlive the next build.
	// Each is a release folder with only the parts that have symbols.
	keptDir = "kept"
	// packedFile marks such a folder once its symbols have been packed, so that the next build may remove it.
	packedFile = "packed"
)

// keptAt returns the folder that keeps the release's symbols.
func (r *Release) keptAt() (string, error) {
	data, err := r.Index.Marshal()
	return filepath.Join(r.Dir, SymbolsDir, keptDir, fsutil.HashBytes(data)[:16]), err
}

// KeepSymbols saves the release's symbols, and the binaries that they describe, from being dropped by later builds.
// It makes hard links where it can, so it takes no space until then.
func (r *Release) KeepSymbols() error {
	withSymbols := slices.DeleteFunc(slices.Clone(r.Index.Parts), func(part bundles.Part) bool {
		_, err := os.Stat(r.Staged(part).SymbolsPath)
		return err != nil
	})
	dir, err := r.keptAt()
	if err != nil || len(withSymbols) == 0 {
		return err
	}
	if _, err := Open(dir); err == nil {
		return nil
	}
	kept := &Release{Dir: dir, Index: r.Index}
	for _, part := range withSymbols {
		from := r.Staged(part)
		to := kept.Staged(part)
		err := errors.Join(fsutil.Link(to.ArchivePath, from.ArchivePath), fsutil.Link(to.SymbolsPath, from.SymbolsPath))
		// A part whose archive is gone has no binary left to describe.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot keep the symbols of %s %s: %w", r.Index.Name, r.Index.Version, err)
		}
	}
	return kept.write(nil)
}

// EarlierSymbols returns the earlier releases whose symbols are kept in this one's folder.
func (r *Release) EarlierSymbols() ([]*Release, error) {
	own, err := r.keptAt()
	if err != nil {
		return nil, err
	}
	var earlier []*Release
	for _, dir := range keptFolders(r.Dir) {
		kept, err := Open(dir)
		if dir == own || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		earlier = append(earlier, kept)
	}
	return earlier, nil
}

// MarkSymbolsPacked lets the next build drop the symbols of this release and of the given earlier ones.
func (r *Release) MarkSymbolsPacked(earlier []*Release) error {
	own, err := r.keptAt()
	if err != nil {
		return err
	}
	dirs := []string{own}
	for _, kept := range earlier {
		dirs = append(dirs, kept.Dir)
	}
	for _, dir := range dirs {
		if err := fsutil.WriteFile(filepath.Join(dir, packedFile), nil); err != nil {
			return err
		}
	}
	return nil
}

func keptFolders(dir string) []string {
	parent := filepath.Join(dir, SymbolsDir, keptDir)
	entries, _ := os.ReadDir(parent)
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}

// dropPackedSymbols removes the kept symbols that have been packed, but for the release's own.
func (r *Release) dropPackedSymbols() {
	own, _ := r.keptAt()
	for _, dir := range keptFolders(r.Dir) {
		if _, err := os.Stat(filepath.Join(dir, packedFile)); err == nil && dir != own {
			_ = os.RemoveAll(dir)
		}
	}
}
