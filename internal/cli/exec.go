package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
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
	var job jobs.Exec
	addFromFlags(cmd, &job.From)
	cmd.Flags().StringVar(&job.Device, "device", "",
		"show the program only this `device` and the CPU: a name, number, type, PCI address or UUID")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job.From.Location = args[0]
		job.Program = args[1:]
		job.Stdout = a.plainStdout
		job.Stderr = a.stderr
		return job.Run(cmd.Context(), a.progress)
	}
	return cmd
}
