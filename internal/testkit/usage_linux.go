package testkit

import (
	"os/exec"
	"syscall"
)

// PeakMB is the most memory that a finished command held. Linux counts it in KiB.
func PeakMB(cmd *exec.Cmd) float64 {
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}
