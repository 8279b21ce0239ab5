//go:build unix

package store

import (
	"errors"
	"runtime"

	"golang.org/x/sys/unix"
)

func isFull(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) || errors.Is(err, unix.EFBIG)
}

func isUnwritable(err error) bool { return errors.Is(err, unix.EROFS) || errors.Is(err, unix.ENOTDIR) }

// NoExec reports whether dir lies on a file system from which no code may be loaded.
func NoExec(dir string) bool {
	var info unix.Statfs_t
	flag := uint64(8) // ST_NOEXEC
	if runtime.GOOS == "darwin" {
		flag = 4 // MNT_NOEXEC
	}
	return unix.Statfs(dir, &info) == nil && uint64(info.Flags)&flag != 0
}
