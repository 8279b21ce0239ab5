package store

import (
	"errors"

	"golang.org/x/sys/windows"
)

func isFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

func isUnwritable(err error) bool { return errors.Is(err, windows.ERROR_WRITE_PROTECT) }

// NoExec reports whether dir lies on a file system from which no code may be loaded. Windows has no such mounts.
func NoExec(string) bool { return false }
