//go:build unix

package memo

import (
	"io/fs"
	"syscall"
)

func identity(info fs.FileInfo) uint64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ino
	}
	return 0
}
