package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func doctorCommand(a *app) *cobra.Command {
	var job jobs.Survey
	cmd := &cobra.Command{
		Use:   "doctor [SELECTOR...]",
		Short: "List the tools found, those missing, and how to get them",
		Long: `List the tools found, those missing, and how to get them.

"installable" tools are put into the cache by the first build that needs them. The exit status
is 1 when a missing tool stops a cell that was named outright.`,
		RunE: func(cmd *cobra.Command, selectors []string) error {
			job.Selectors = selectors
			return run(cmd.Context(), a, job.Tools, PrintTools)
		},
	}
	addProjectFlags(cmd, &job.Project)
	return cmd
}

// PrintTools prints the state of each tool.
func PrintTools(out io.Writer, result *jobs.Tools) {
	rows := [][]string{{"TOOL", "STATE", "FOR", ""}}
	var merged []tools.State
	for _, tool := range result.Tools {
		// One cause often stops several backends.
		isMissingToo := func(other tools.State) bool { return other.State == "missing" && other.Detail == tool.Detail }
		if i := slices.IndexFunc(merged, isMissingToo); i >= 0 {
			merged[i].Tool += ", " + strings.TrimPrefix(tool.Tool, "tools for ")
			merged[i].For = slices.Concat(merged[i].For, tool.For)
		} else {
			merged = append(merged, tool)
		}
	}
	for _, tool := range merged {
		users := strings.Join(tool.For, " ")
		if len(tool.For) > 2 {
			users = fmt.Sprintf("%s and %d more", tool.For[0], len(tool.For)-1)
		}
		rows = append(rows, []string{tool.Tool, tool.State, users, tool.Detail})
	}
	ui.Table(out, rows)
}
