package collect

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// edit is new content for some of a library's bytes.
type edit struct {
	offset int64
	data   []byte
}

// Relocate replaces each library that must change to work in a bundle by a changed copy in dir.
// Those are ROCm's, whose licences allow it.
func (r *Runtime) Relocate(dir string) error {
	for i, input := range r.Files {
		edits := r.edits[input.Path]
		if len(edits) == 0 {
			continue
		}
		r.Files[i].Source = filepath.Join(dir, input.Path)
		if err := copyEdited(r.Files[i].Source, input.Source, edits); err != nil {
			return err
		}
	}
	return nil
}

func copyEdited(to, from string, edits []edit) error {
	if err := fsutil.Copy(to, from); err != nil {
		return err
	}
	if err := os.Chmod(to, 0o644); err != nil {
		return err
	}
	copied, err := os.OpenFile(to, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	for _, e := range edits {
		_, writeErr := copied.WriteAt(e.data, e.offset)
		err = errors.Join(err, writeErr)
	}
	return errors.Join(err, copied.Close())
}
