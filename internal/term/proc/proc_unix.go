//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

// endWithChildren sends SIGTERM, never SIGKILL, to the child's group: Ninja gives each compiler a group of its own
// and must get the chance to pass the signal on.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

// EndChildren kills what is left in the process group of a [Command] that has ended.
func EndChildren(cmd *exec.Cmd) {
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	}
}
