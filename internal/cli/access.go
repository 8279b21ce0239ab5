package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func accessCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "access DEST...",
		Short: "Try the right to publish to each destination, before there is a release",
		Long: "Try the right to publish to each destination, with the logins that publish would use.\n" +
			"It starts an upload that holds nothing, so nothing is published.\n\nDEST is " + jobs.Destinations() + ".",
		Example: "  ggmlpack access oci://registry.example.com/team/ggml nuget+https://feed.example.com/v3/index.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, destinations []string) error {
			return run(cmd.Context(), a, jobs.Access{Destinations: destinations}.Run, printAccess)
		},
	}
}

func printAccess(out io.Writer, result *jobs.Accessed) {
	var rows [][]string
	for _, outcome := range result.Destinations {
		rows = append(rows, []string{outcome.Status, outcome.Destination})
	}
	ui.Table(out, rows)
}
