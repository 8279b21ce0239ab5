package folder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// CheckAccess fails unless it can write in dir, or else in the nearest folder above it that exists.
// It leaves nothing behind.
func CheckAccess(_ context.Context, dir string, _ io.Writer) (known bool, err error) {
	for existing := dir; ; existing = filepath.Dir(existing) {
		probe, err := os.MkdirTemp(existing, fsutil.TempPrefix)
		if err == nil {
			return true, os.Remove(probe)
		}
		if !errors.Is(err, fs.ErrNotExist) || existing == filepath.Dir(existing) {
			return false, fmt.Errorf("cannot write in %s: %w", dir, err)
		}
	}
}
