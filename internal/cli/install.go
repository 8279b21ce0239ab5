package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func installCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install FROM DIR",
		Short: "Lay the chosen parts out in one flat folder that stock ggml can load",
		Long:  "Lay the chosen parts out in one flat folder, with headers, in place of an earlier install.\n\n" + fromHelp,
		Args:  cobra.ExactArgs(2),
	}
	var job jobs.Install
	addFromFlags(cmd, &job.From)
	addHostFlag(cmd, &job.From)
	cmd.Flags().BoolVar(&job.All, "all", false,
		"keep every level and backend (or those named), whatever this machine can run")
	cmd.Flags().StringVar(&job.Platform, "platform", "", "install for this `platform`; implies --all")
	cmd.Flags().StringVar(&job.Layout, "layout", "", jobs.Layouts)
	cmd.MarkFlagsMutuallyExclusive("host", "all")
	cmd.MarkFlagsMutuallyExclusive("host", "platform")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job.From.Location = args[0]
		job.Dir = args[1]
		return run(cmd.Context(), a, job.Run, printInstall)
	}
	return cmd
}

func printInstall(out io.Writer, result *jobs.Installed) {
	fmt.Fprintf(out, "installed %s for %s in %s (%s)\n",
		release.GGMLName(result.GGML), result.Platform, result.Dir, ui.Size(result.Size))
	ui.Table(out, [][]string{{"levels", joinSet(result.Levels...)}, {"backends", joinSet(result.Backends...)}})
}
