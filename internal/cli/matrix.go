package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
)

func matrixCommand(a *app) *cobra.Command {
	var job jobs.Survey
	var github bool
	var count, minutes uint16
	cmd := &cobra.Command{
		Use:   "matrix [SELECTOR...]",
		Short: "Show what can be built here, at what cost, and why not the rest",
		RunE: func(cmd *cobra.Command, selectors []string) error {
			job.Selectors = selectors
			if !github && count == 0 && minutes == 0 {
				return run(cmd.Context(), a, job.Cells, PrintCells)
			}
			shards, err := job.Shards(cmd.Context(), a.progress, int(count), int(minutes))
			if err != nil {
				return err
			}
			// A step's output holds one line.
			return json.NewEncoder(a.stdout).Encode(map[string]any{"include": shards})
		},
	}
	addProjectFlags(cmd, &job.Project)
	cmd.Flags().BoolVar(&github, "github", false,
		"print balanced shards, each with its runner, as a GitHub Actions matrix")
	cmd.Flags().Uint16Var(&count, "shards", 0, "how many shards --github makes (default: as many as shorten the build)")
	cmd.Flags().Uint16Var(&minutes, "shard-minutes", 0, "the most CPU time for one shard (default: 600)")
	return cmd
}
