package fsutil

import "os"

// Exists reports whether path leads to a file or folder. A link to nowhere does not.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
