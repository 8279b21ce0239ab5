// Package proc runs outside programs so that none outlives a cancelled job.
package proc

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Command is exec.CommandContext for a program whose children must end with it when ctx is cancelled.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = 10 * time.Second
	endWithChildren(cmd)
	return cmd
}

// Output runs cmd and returns its standard output. What it printed shows only in the error of a failed run,
// and in cmd.Stderr if that is set.
func Output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = io.MultiWriter(&stderr, cmp.Or(cmd.Stderr, io.Discard))
	err := cmd.Run()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		said := stderr.String()
		if strings.TrimSpace(said) == "" {
			said = stdout.String()
		}
		return stdout.Bytes(), fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, LastLines(said, 12))
	}
	return stdout.Bytes(), nil
}

// LastLines returns the end of a program's output, indented for a message.
func LastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		// A progress meter writes over its line.
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return "  " + strings.Join(lines[max(0, len(lines)-count):], "\n  ")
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
