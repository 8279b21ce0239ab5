//go:build !unix

package fsutil

// NoExec reports whether path lies on a file system from which no code may be loaded. Only Unix has such mounts.
func NoExec(string) bool { return false }
