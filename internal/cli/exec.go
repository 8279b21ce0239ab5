package cli

import (
	"context"
	"errors"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func execCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec FROM [--backend B] [--device D] -- PROGRAM [ARGUMENT...]",
		Short: "Run a program so that ggml's own discovery finds the chosen backend and device, and no other",
		Long:  "Run a program so that ggml_backend_load_all finds the chosen level, backends and device, and no other.\nThe exit status is the program's.\n\n" + fromHelp,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || cmd.ArgsLenAtDash() != 1 {
				return errors.New("exec takes FROM, then --, then the program and its arguments")
			}
			return nil
		},
	}
	from := newFromFlags(a, cmd)
	device := cmd.Flags().String("device", "", "show the program only this `device` and the CPU: a name, number, type, PCI address or UUID")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		rt, err := from.open(cmd.Context(), args[0], reach(*device, from.backends)...)
		if err != nil {
			return err
		}
		program, cleanUp, err := rt.Command(cmd.Context(), *device, args[1], args[2:]...)
		if err != nil {
			return err
		}
		program.Stdin, program.Stdout, program.Stderr = os.Stdin, a.stdout, a.stderr
		program.Cancel = func() error { return passOnSignal(cmd.Context(), program.Process) }
		err = program.Run()
		if cleanErr := cleanUp(); cleanErr != nil {
			a.progress.Printf("ggmlpack: %v", cleanErr)
		}
		if program.ProcessState == nil {
			return err
		}
		if status, ok := program.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return exitStatus(128 + int(status.Signal()))
		}
		return exitStatus(program.ProcessState.ExitCode())
	}
	return cmd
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

// passOnSignal leaves Ctrl-C to the program, which the terminal has told as well and which may carry on after it.
func passOnSignal(ctx context.Context, program *os.Process) error {
	if !strings.Contains(context.Cause(ctx).Error(), os.Interrupt.String()) {
		return program.Signal(syscall.SIGTERM)
	}
	if term.IsTerminal(int(os.Stdin.Fd())) || term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return program.Signal(os.Interrupt)
}
