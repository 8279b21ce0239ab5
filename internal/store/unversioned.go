package store

import (
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
)

// addUnversionedNames links names such as libggml.so, which bindings open, to the libraries in a set's folder.
// The dev part has those links too, but a start does not download it.
func addUnversionedNames(dir string, parts []bundles.Part) {
	for _, part := range parts {
		if part.Kind != bundles.KindCore && part.Kind != bundles.KindProject {
			continue
		}
		for _, file := range part.Files {
			if name, versioned := libnames.Unversioned(file.Path); versioned && file.Role == bundles.RoleLibrary {
				// It fails if the link is there already, and in a store that cannot be written.
				_ = os.Symlink(file.Path, filepath.Join(dir, name))
			}
		}
	}
}
