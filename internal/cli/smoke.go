package cli

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func smokeCommand(a *app) *cobra.Command {
	var job jobs.Smoke
	cmd := &cobra.Command{
		Use:   "smoke RELEASE",
		Short: "Start a release's programs, and run the configuration's commands in each bundle",
		Long: "Start each program of a release once, and run the commands under `smoke` in ggmlpack.yaml in each bundle,\n" +
			"natively or under an emulator. pack and publish do this first.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.Release = args[0]
			return run(cmd.Context(), a, job.Run, func(out io.Writer, result *jobs.Smoked) { printSmoke(out, result.Runs) })
		},
	}
	addConfigFlag(cmd, &job.Config)
	return cmd
}

func printSmoke(out io.Writer, outcomes []jobs.SmokeOutcome) {
	var rows [][]string
	for _, o := range outcomes {
		program, _, _ := strings.Cut(o.Command, " ")
		cause, _, _ := strings.Cut(o.Message, "; its output")
		rows = append(rows, []string{o.Bundle, program, o.Status, cmp.Or(cause, "on "+o.RanOn)})
	}
	ui.Table(out, rows)
}
