package jobs

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Exec runs a program so that ggml's own discovery finds the chosen backend and device, and no other.
type Exec struct {
	From   From
	Device string
	// Program is the program and its arguments.
	Program        []string
	Stdout, Stderr io.Writer
}

// ExitStatus is the error that tells how the program ended, even if it ended well.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Run does the job.
func (j Exec) Run(ctx context.Context, progress *ui.Progress) error {
	options := append(reach(j.Device, j.From.Backends), loader.ForProgram(j.Program[0]))
	rt, err := j.From.Open(ctx, progress, options...)
	if err != nil {
		return err
	}
	program, cleanUp, err := rt.Command(ctx, j.Device, j.Program[0], j.Program[1:]...)
	if err != nil {
		return err
	}
	program.Stdin = os.Stdin
	program.Stdout = j.Stdout
	program.Stderr = j.Stderr
	err = proc.RunTied(ctx, program)
	if cleanErr := cleanUp(); cleanErr != nil {
		progress.Printf("ggmlpack: %v", cleanErr)
	}
	if program.ProcessState == nil {
		return err
	}
	if status, ok := program.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return ExitStatus(128 + int(status.Signal()))
	}
	return ExitStatus(program.ProcessState.ExitCode())
}

// reach returns the options that load the backend of a device, which may be the second route to a card.
func reach(device string, named []string) []loader.Option {
	if device == "" || len(named) > 0 {
		return nil
	}
	word, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(device)), ":")
	for _, name := range []string{word, strings.TrimRight(word, "0123456789")} {
		if _, err := matrix.ParseBackend(name); err == nil || name == "cuda" {
			return []loader.Option{loader.Only(matrix.Backend(name))}
		}
	}
	return []loader.Option{loader.AllUsable()}
}
