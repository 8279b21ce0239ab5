package proc

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// endWithChildren sends Ctrl-Break, which reaches every process in the child's console group.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	cmd.Cancel = func() error {
		if windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(cmd.Process.Pid)) != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
}

// EndChildren does nothing, because a console group cannot be named once its first process has ended.
func EndChildren(*exec.Cmd) {}
