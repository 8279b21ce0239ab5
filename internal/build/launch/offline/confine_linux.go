package offline

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
)

const confineMarker = "--ggmlpack-confine"

func init() { launch.Serve(confineMarker, 1, becomeProgram) }

// Confine gives a command of proc.Command a network of its own, with only loopback in it, where the system allows.
// The command ends as the program does, with the same status or signal.
func Confine(cmd *exec.Cmd) {
	self, err := os.Executable()
	if err != nil || !CanIsolate() {
		return
	}
	cmd.Args = append([]string{self, confineMarker, cmd.Path}, cmd.Args[1:]...)
	cmd.Path = self
	ownNetwork(cmd)
}

func becomeProgram(_ context.Context, args []string) error {
	err := raiseLoopback()
	if err == nil {
		err = syscall.Exec(args[0], args, os.Environ())
	}
	// A shell gives this status for a program that it cannot start.
	const notExecutable = 126
	fmt.Fprintln(os.Stderr, "cannot start the program:", err)
	os.Exit(notExecutable)
	return nil
}
