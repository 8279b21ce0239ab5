package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/loader"
)

func planCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan FROM",
		Short: "Choose and try the backends, and print the files and variables that load them",
		Long:  "Choose, fetch and try the backends, and print the files and variables with which a program in any language loads them.\n\n" + fromHelp,
		Args:  cobra.ExactArgs(1),
	}
	var job jobs.Plan
	addFromFlags(cmd, &job.From)
	addAllFlag(cmd, &job.All)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job.From.Location = args[0]
		return run(cmd.Context(), a, job.Run, printPlan)
	}
	return cmd
}

func printPlan(out io.Writer, plan *loader.Plan) {
	var steps [][]string
	open := func(paths []string) {
		for _, path := range paths {
			steps = append(steps, []string{"open", path})
		}
	}
	open(plan.Core)
	for _, variable := range plan.Variables {
		steps = append(steps, []string{"set", variable.Name + "=" + variable.Value})
	}
	for _, module := range plan.Modules {
		open(module.Libraries)
		steps = append(steps, []string{"load", module.Path})
	}
	printChoice(out, plan.Choice, append(blasRows(plan.Devices), steps...)...)
}
