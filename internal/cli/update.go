package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
)

const remoteHelp = `FROM is the https:// URL of a release, or an oci:// reference.`

func updateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update FROM",
		Short: "Fetch and try the version that a server offers, for the next start to use",
		Long: `Fetch, verify and try the version that a server offers, for the next start to use.
If it is older, fails its trial or would lose a GPU or a program, the stored version stays in use and the status is 1.

` + remoteHelp,
		Args: cobra.ExactArgs(1),
	}
	var job jobs.Update
	addChoiceFlags(cmd, &job.From)
	addPinFlags(cmd, &job.From)
	cmd.Flags().BoolVar(&job.DryRun, "dry-run", false, "say what would be downloaded, and fetch no part")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job.From.Location = args[0]
		return run(cmd.Context(), a, job.Run, printUpdate)
	}
	return cmd
}

func printUpdate(out io.Writer, r *jobs.Updated) {
	switch v, size := r.Version, ui.Size(r.Download); {
	case r.New && r.DryRun && v.Problem != "":
		fmt.Fprintf(out, "%s is offered, and would download %s; it was held back before: %s\n", v, size, v.Problem)
	case r.New && r.DryRun:
		fmt.Fprintf(out, "%s is offered, and would download %s\n", v, size)
	case r.New:
		fmt.Fprintf(out, "the next start uses %s, which needed %s\n", v, size)
	case v.State == loader.StateCurrent && r.Download > 0 && r.DryRun:
		fmt.Fprintf(out, "%s is up to date, and would download %s that this machine lacks\n", v, size)
	case v.State == loader.StateCurrent && r.Download > 0:
		fmt.Fprintf(out, "%s is up to date, and needed %s that this machine lacked\n", v, size)
	case v.State == loader.StateCurrent:
		fmt.Fprintf(out, "%s is up to date\n", v)
	case v.State == loader.StateRolledBack:
		fmt.Fprintf(out, "%s is offered, and was rolled back; pin it to use it again\n", v)
	case v.State == loader.StateHeld:
		fmt.Fprintf(out, "%s is offered, and is held back: %s\n", v, v.Problem)
	case v.State == loader.StateRefused:
		fmt.Fprintf(out, "%s is offered, and is refused\n", v)
	default:
		fmt.Fprintf(out, "%s is offered, and another version is pinned\n", v)
	}
}
