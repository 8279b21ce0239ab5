//go:build unix

package proof

import (
	"time"

	"golang.org/x/sys/unix"
)

// changeTime is when a file was last written or moved, which no program can set back. It is zero if there is none.
func changeTime(file string) time.Time {
	var info unix.Stat_t
	if unix.Stat(file, &info) != nil {
		return time.Time{}
	}
	return time.Unix(info.Ctim.Unix())
}
