package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/loader"
)

func reportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report FROM",
		Short: "Write one file for a support request",
		Long: `Write one JSON file for a support request: this machine, the release, the choice, each trial with its log,
and the store's state. It holds no secrets, home path or login name, and changes nothing for later starts.
"ggmlpack pick FROM --host FILE" replays it anywhere.

` + fromHelp,
		Example: "  ggmlpack report https://example.com/ggml --out report.json",
		Args:    cobra.ExactArgs(1),
	}
	var job jobs.Report
	addFromFlags(cmd, &job.From)
	cmd.Flags().StringVarP(&job.Out, "out", "o", "", "write the report to this `file` (default: standard output)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job.From.Location = args[0]
		return run(cmd.Context(), a, job.Run, func(out io.Writer, report *json.RawMessage) {
			if job.Out == "" {
				fmt.Fprintf(out, "%s", *report)
			} else {
				fmt.Fprintf(out, "wrote %s\n", job.Out)
			}
		})
	}
	return cmd
}

func crashedCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "crashed FROM BACKEND",
		Short: "Tell the loader that a backend crashed in real work",
		Long: `Tell the loader that a backend crashed in real work. Later starts leave it out, unless it is named, until
its module or its driver changes or a day has passed. Reports during that time count as one, and a crash after it
makes the time four times as long.

` + fromHelp,
		Args: cobra.ExactArgs(2),
	}
	var job jobs.Crash
	addPinFlags(cmd, &job.From)
	cmd.Flags().StringVar(&job.Cause, "cause", "", "what happened, as `text` to show with the reason")
	cmd.Flags().BoolVar(
		&job.Clear,
		"clear",
		false,
		"take the reports back, so that the next start uses the backend again",
	)
	cmd.MarkFlagsMutuallyExclusive("cause", "clear")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job.From.Location = args[0]
		job.Backend = args[1]
		return run(cmd.Context(), a, job.Run, func(out io.Writer, choice *loader.Choice) { printChoice(out, *choice) })
	}
	return cmd
}
