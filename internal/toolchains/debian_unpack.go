package toolchains

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack/heavy"
)

// DebianNotes is the folder, in a prefix, that holds a [DebianRecord] for each package.
const DebianNotes = "debian-meta"

// DebianRecord is the note on one of Debian's packages.
type DebianRecord struct {
	Record
	Name    string `json:"name"`
	Version string `json:"version"`
}

func debianNote(p Package) string { return path.Join(DebianNotes, p.Name+".json") }

// unpackDebian lays what a package has under /usr into the prefix, and notes which files those are. No script runs.
func (s Set) unpackDebian(ctx context.Context, p Package, file string) error {
	if err := os.MkdirAll(s.Prefix(), 0o755); err != nil {
		return err
	}
	// Through a root, no entry and no link leads out of the prefix.
	root, err := os.OpenRoot(s.Prefix())
	if err != nil {
		return err
	}
	defer root.Close()
	record := DebianRecord{Name: p.Name, Version: p.Version}
	record.SHA256 = p.SHA256
	record.Licenses = []string{path.Join("share/doc", p.Name, "copyright")}
	walker := unpack.Walker{Formats: heavy.Packages, Visit: func(entry unpack.Entry, content io.Reader) error {
		place, wanted := underUsr(entry.Name)
		if ctx.Err() != nil || !wanted || entry.Mode.IsDir() {
			return ctx.Err()
		}
		record.Files = append(record.Files, place)
		return writeEntry(root, place, entry, content)
	}}
	if err := walker.Path(file); err != nil {
		return err
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return fsutil.WriteFile(filepath.Join(s.Prefix(), debianNote(p)), data)
}

func underUsr(name string) (string, bool) { return strings.CutPrefix(path.Clean("/"+name), "/usr/") }

func writeEntry(root *os.Root, place string, entry unpack.Entry, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(place), 0o755); err != nil {
		return err
	}
	switch {
	case entry.SameAs != "":
		first, _ := underUsr(entry.SameAs)
		return root.Link(first, place)
	case entry.Mode&fs.ModeSymlink != 0 && path.IsAbs(entry.Link):
		// It would lead to this machine's own files.
		return nil
	case entry.Mode&fs.ModeSymlink != 0:
		return root.Symlink(entry.Link, place)
	}
	file, err := root.OpenFile(place, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|entry.Mode&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
