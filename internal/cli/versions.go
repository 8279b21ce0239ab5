package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
)

func versionsCommand(a *app) *cobra.Command {
	command := func(use, short string, do func(jobs.Versions, context.Context, *ui.Progress) (*jobs.StoredVersions, error)) *cobra.Command {
		cmd := &cobra.Command{
			Use:   use,
			Short: short,
			Long:  short + ". No network is used.\n\n" + remoteHelp,
			Args:  cobra.ExactArgs(strings.Count(use, " ")),
		}
		var job jobs.Versions
		addPinFlags(cmd, &job.From)
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			job.From.Location = args[0]
			job.Version = strings.Join(args[1:], "")
			return run(cmd.Context(), a, func(ctx context.Context, progress *ui.Progress) (*jobs.StoredVersions, error) {
				return do(job, ctx, progress)
			}, printVersions)
		}
		return cmd
	}
	cmd := command("versions FROM", "List the stored versions of a release", jobs.Versions.List)
	cmd.AddCommand(
		command("pin FROM VERSION", "Stay on a stored version, named by its number or digest", jobs.Versions.Pin),
		command("unpin FROM", "Follow the server again", jobs.Versions.Unpin),
		command("rollback FROM", "Go back to the version before, until the server offers a further one",
			jobs.Versions.RollBack),
		command("remove FROM VERSION", "Remove a stored version and the parts that only it has", jobs.Versions.Remove),
	)
	return cmd
}

func printVersions(out io.Writer, r *jobs.StoredVersions) {
	if r.Freed > 0 {
		fmt.Fprintf(out, "freed %s\n", ui.Size(r.Freed))
	}
	if len(r.Versions) == 0 {
		fmt.Fprintln(out, "no version of this release is stored")
		return
	}
	rows := [][]string{{"VERSION", "GGML", "DIGEST", "FETCHED", "SIZE", "BACKENDS", "STATE"}}
	for _, v := range r.Versions {
		state := string(v.State)
		if v.Pinned {
			state += ", pinned"
		}
		if v.Problem != "" {
			state += ": " + strings.Join(strings.Fields(v.Problem), " ")
		}
		digest := strings.TrimPrefix(v.Digest, "sha256:")[:12]
		rows = append(
			rows,
			[]string{
				v.Version,
				v.GGML,
				digest,
				v.Fetched.Local().Format(time.DateOnly),
				ui.Size(v.Size),
				joinSet(v.Backends...),
				state,
			},
		)
	}
	ui.Table(out, rows)
}

// versionRows names the version that was loaded from a server, and a newer one that was not.
func versionRows(choice loader.Choice) (rows [][]string) {
	if choice.Release != nil {
		rows = append(rows, []string{"release", choice.Release.String()})
	}
	if held := choice.Held; held != nil {
		rows = append(rows, []string{"not used", fmt.Sprintf("%s (%s)", held, held.State)})
	}
	return rows
}
