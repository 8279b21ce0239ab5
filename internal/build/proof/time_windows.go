package proof

import (
	"os"
	"time"
)

// changeTime is when a file was last written. It is zero if there is none.
func changeTime(file string) time.Time {
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
