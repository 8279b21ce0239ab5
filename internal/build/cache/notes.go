package cache

import (
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// ReadNote decodes into note what [WriteNote] stored for the inputs, and reports whether there was anything.
func ReadNote(inputs Inputs, note any) bool {
	root, err := fsutil.CacheRoot()
	return err == nil && Parts{Dir: filepath.Join(root, "parts")}.Get(inputs.Key(), note) != nil
}

// WriteNote stores a small result in the user's cache. If that cannot be written, the work is only done again.
func WriteNote(inputs Inputs, note any) {
	if root, err := fsutil.CacheRoot(); err == nil {
		_, _ = Parts{Dir: filepath.Join(root, "parts")}.Put(inputs.Key(), func(string) (any, error) { return note, nil })
	}
}
