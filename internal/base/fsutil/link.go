package fsutil

import (
	"os"
	"path/filepath"
)

// Link gives dst the content of src: by a hard link where that can be made, and otherwise as [Copy] does.
func Link(dst, src string) error {
	if err := os.MkdirAll(filepath.Dir(dst), 0o755); err != nil {
		return err
	}
	if os.Link(src, dst) == nil {
		return nil
	}
	return Copy(dst, src)
}
