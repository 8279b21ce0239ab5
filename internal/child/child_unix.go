//go:build unix

package child

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// executable prefers the kernel's link, which still leads to this program after an update has replaced its file.
func executable() (string, error) {
	path, err := os.Executable()
	if runtime.GOOS != "linux" {
		return path, err
	}
	running, runningErr := os.Stat("/proc/self/exe")
	if onDisk, diskErr := os.Stat(path); runningErr == nil && (diskErr != nil || !os.SameFile(running, onDisk)) {
		return "/proc/self/exe", nil
	}
	return path, err
}

// detach gives the child a group of its own, so that a deadline also ends the helpers that a driver starts.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

func quietCrashes() { _ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) }

func killedFromOutside(state *os.ProcessState) bool {
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && (status.Signal() == syscall.SIGKILL || status.Signal() == syscall.SIGTERM)
}
