package fsutil

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"
)

// Rename is [os.Rename], which on Windows it tries again for two seconds while another program has the file open.
// A virus scanner opens each new file, and any reader blocks a rename over the file that it reads.
func Rename(from, to string) error {
	return retry(func() error { return os.Rename(from, to) }, isHeldOpen, 2*time.Second)
}

func isHeldOpen(err error) bool {
	const accessDenied, sharingViolation, lockViolation = 5, 32, 33
	code, _ := errors.AsType[syscall.Errno](err)
	return runtime.GOOS == "windows" && (code == accessDenied || code == sharingViolation || code == lockViolation)
}

func retry(try func() error, passes func(error) bool, limit time.Duration) error {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := try()
		if err == nil || !passes(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}
