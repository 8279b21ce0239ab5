//go:build unix

package child

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// executable falls back on the kernel's link, which still leads to this program after an update has replaced its file.
func executable() (string, error) {
	if link, err := os.Readlink("/proc/self/exe"); err == nil && strings.HasSuffix(link, " (deleted)") {
		return "/proc/self/exe", nil
	}
	return os.Executable()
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

func pagesTouched() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Minflt + usage.Majflt
}
