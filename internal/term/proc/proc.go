// Package proc runs outside programs so that none outlives a cancelled job.
package proc

import (
	"context"
	"os/exec"
	"strings"
	"time"
)

// Command is exec.CommandContext for a program whose children must end with it when ctx is cancelled.
// Its environment is [Environ].
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = Environ()
	cmd.WaitDelay = 10 * time.Second
	endWithChildren(cmd)
	return cmd
}

// Quote renders a command line for a POSIX shell.
func Quote(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = arg
		if arg == "" || strings.ContainsFunc(arg, needsQuoting) {
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func needsQuoting(r rune) bool {
	plain := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
	return !plain && !strings.ContainsRune("-_=+/.,:@%", r)
}
