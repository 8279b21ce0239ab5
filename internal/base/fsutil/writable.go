package fsutil

import (
	"errors"
	"os"
)

// Writable reports whether a file can be made in dir.
func Writable(dir string) bool {
	probe, err := os.CreateTemp(dir, TempPrefix)
	return err == nil && errors.Join(probe.Close(), os.Remove(probe.Name())) == nil
}
