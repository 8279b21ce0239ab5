//go:build unix

package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"
)

// RunTied runs the user's program in this process's stead. It passes signals on, and ends if this process is killed.
// ctx is cmd's own, and was cancelled by SIGINT or SIGTERM if at all.
func RunTied(ctx context.Context, cmd *exec.Cmd) error {
	// At a terminal the program must stay in our process group, which the terminal signals as a whole.
	// Elsewhere it gets a group of its own, so that signals also reach the server that a script starts.
	atTerminal := term.IsTerminal(int(os.Stdin.Fd())) || term.IsTerminal(int(os.Stderr.Fd()))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !atTerminal}
	endWithParent(cmd.SysProcAttr)
	target := func() int {
		if atTerminal {
			return cmd.Process.Pid
		}
		return -cmd.Process.Pid
	}
	cmd.Cancel = func() error {
		if !strings.Contains(context.Cause(ctx).Error(), os.Interrupt.String()) {
			return syscall.Kill(target(), syscall.SIGTERM)
		} else if atTerminal {
			return nil // The program got the Ctrl-C too, and may carry on after it.
		}
		return syscall.Kill(target(), syscall.SIGINT)
	}
	hangUps := make(chan os.Signal, 1)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(hangUps, syscall.SIGHUP)
	}
	defer close(hangUps)
	defer signal.Stop(hangUps)
	// The guard acts when its input ends, which the system sees to however this process dies.
	guard := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c",
		`read target && { read never; kill -s KILL -- "$target"; }`)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := guard.StdinPipe()
	if err != nil {
		return err
	}
	if guard.Start() == nil {
		defer func() { _, _ = guard.Process.Kill(), guard.Wait() }()
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, _ = fmt.Fprintln(input, target())
	go func() {
		for range hangUps {
			_ = syscall.Kill(target(), syscall.SIGHUP)
		}
	}()
	return cmd.Wait()
}
