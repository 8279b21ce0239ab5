package testkit

import (
	"os/exec"
	"time"
)

// CPUTime is what a finished command and the descendants that it waited for have used.
func CPUTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
