//go:build unix

package fsutil

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// NoExec reports whether path lies on a file system from which no code may be loaded.
func NoExec(path string) bool {
	var info unix.Statfs_t
	flag := uint64(8) // ST_NOEXEC
	if runtime.GOOS == "darwin" {
		flag = 4 // MNT_NOEXEC
	}
	return unix.Statfs(path, &info) == nil && uint64(info.Flags)&flag != 0
}
