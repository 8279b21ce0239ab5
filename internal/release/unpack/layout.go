package unpack

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Layout places parts of one platform in one folder.
type Layout struct {
	// Index is the folder's own index, stored as bundles.InstalledFile. Its file paths are where the files really lie.
	Index *bundles.Index
	// Parts are the chosen parts as the release describes them.
	Parts   []bundles.Part
	folders map[string]string
}

// NewLayout lays out the given bundles' parts, less those that keep rejects (nil keeps all).
// The folder is flat, but where two backends have different files of one name, each moves into its own folder.
// Beside a platform's first core, the second has a folder of its own with all that rests on it.
func NewLayout(release *bundles.Index, chosen []bundles.Bundle, keep func(bundles.Part) bool) (*Layout, error) {
	installed := *release
	installed.Bundles = nil
	installed.Parts = nil
	layout := &Layout{Index: &installed, folders: map[string]string{}}
	for _, bundle := range chosen {
		parts := release.PartsOf(bundle)
		bundle.Parts = nil
		for _, part := range parts {
			if keep != nil && !keep(part) {
				continue
			}
			bundle.Parts = append(bundle.Parts, part.ID)
			if !slices.ContainsFunc(layout.Parts, func(p bundles.Part) bool { return p.ID == part.ID }) {
				layout.Parts = append(layout.Parts, part)
			}
		}
		installed.Bundles = append(installed.Bundles, bundle)
	}
	if slices.ContainsFunc(layout.Parts, func(p bundles.Part) bool { return p.Core == "" }) {
		for _, part := range layout.Parts {
			layout.folders[part.ID] = part.Core
		}
	}
	if err := layout.separate(); err != nil {
		return nil, err
	}
	for _, part := range layout.Parts {
		placed := part
		placed.Folder = cmp.Or(layout.folders[part.ID], part.Folder)
		placed.Files = slices.Clone(part.Files)
		for i, file := range part.Files {
			placed.Files[i].Path = layout.Path(part, file)
		}
		installed.Parts = append(installed.Parts, placed)
	}
	return layout, nil
}

// Path returns where a file of one of l.Parts lies in the folder. Two parts may give the same path to identical files.
func (l *Layout) Path(part bundles.Part, file bundles.File) string {
	return path.Join(l.folders[part.ID], file.Path)
}

func (l *Layout) separate() error {
	for {
		a, b, name := l.collision()
		if name == "" {
			return nil
		}
		moved := false
		for _, part := range l.Parts {
			if part.Folder != "" && l.folders[part.ID] != part.Folder &&
				(part.Folder == a.Folder || part.Folder == b.Folder) {
				l.folders[part.ID] = part.Folder
				moved = true
			}
		}
		if !moved {
			return fmt.Errorf("parts %s and %s hold different files named %s; install them in separate folders",
				a.ID, b.ID, name)
		}
	}
}

func (l *Layout) collision() (a, b bundles.Part, name string) {
	type owner struct {
		part bundles.Part
		file bundles.File
	}
	owners := map[string]owner{}
	for _, part := range l.Parts {
		for _, file := range part.Files {
			key := l.Path(part, file)
			if ignoresCase(part.Platform) {
				key = strings.ToLower(key)
			}
			if first, ok := owners[key]; ok && (first.file.SHA256 != file.SHA256 || first.file.Link != file.Link) {
				return first.part, part, file.Path
			}
			owners[key] = owner{part, file}
		}
	}
	return a, b, ""
}

func ignoresCase(p matrix.Platform) bool { return p.OS() == "windows" || p.OS() == "darwin" }

// Extract writes the files of one of l.Parts under dir, which the caller discards if it fails.
func (l *Layout) Extract(dir string, part bundles.Part, archive io.Reader) error {
	return l.Write(dir, part, func(visit Visit) error { return Walk(archive, part, visit) })
}

// Visit takes one of a part's files. A link has no content.
type Visit = func(file bundles.File, content io.Reader) error

// Write is [Layout.Extract] for the files that walk gives.
func (l *Layout) Write(dir string, part bundles.Part, walk func(Visit) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return walk(func(file bundles.File, content io.Reader) error {
		name := filepath.FromSlash(l.Path(part, file))
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		// A file that is mapped by a running process must be replaced, never written over.
		_ = root.Remove(name)
		if file.Link != "" {
			if root.Symlink(file.Link, name) == nil {
				return nil
			}
			// Windows grants links to few users. Dev parts come last, so the target is there to copy.
			target, err := root.Open(filepath.Join(filepath.Dir(name), file.Link))
			if err != nil {
				return err
			}
			defer target.Close()
			content = target
		}
		return writeNew(root, name, Mode(file), content)
	})
}

func writeNew(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err := writeSparse(out, content); err != nil {
		_ = out.Close()
		return err
	}
	return out.Close()
}

// Mode returns the permissions that a file gets in archives and on disk.
func Mode(file bundles.File) fs.FileMode {
	if file.Role == bundles.RoleLibrary || file.Role == bundles.RoleModule || file.Role == bundles.RoleProgram {
		return 0o755
	}
	return 0o644
}
