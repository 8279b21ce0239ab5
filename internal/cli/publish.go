package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
)

func publishCommand(a *app) *cobra.Command {
	var job jobs.Publish
	cmd := &cobra.Command{
		Use:   "publish FROM DEST...",
		Short: "Send a release to folders, registries and package feeds",
		Long: "Send a release to one or more destinations, which are all checked before the first gets anything.\n" +
			"After a failure, the same command finishes the job.\n\n" +
			"FROM is a release folder, a served folder or one of its kept indexes, a URL, an oci:// reference,\n" +
			"or an OCI layout as DIR or DIR:TAG. DEST is one of:\n\n" + jobs.DestinationHelp(),
		Example: publishExamples(),
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("keep") && job.Keep == 0 {
				return fault.Inputf("--keep 0 would keep nothing; give at least 1, or leave it out to keep every version")
			}
			job.Release = args[0]
			job.Destinations = args[1:]
			return run(cmd.Context(), a, job.Run, PrintSent)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&job.DryRun, "dry-run", false, "make every check and list what would be sent, but send nothing")
	flags.IntVar(&job.Keep, "keep", 0, "remove all but the newest `N` versions from a folder")
	flags.StringSliceVar(&job.Limits, "limits", nil,
		"check the limits of a well-known destination, or with none only --max-size: "+jobs.LimitNames())
	flags.StringArrayVar(&job.Runnable.Bases, "base", nil,
		"lay each Linux bundle over this `IMAGE`, so that an engine can run it; BACKEND=IMAGE is for one backend")
	flags.StringVar(&job.Runnable.Entrypoint, "entrypoint", "",
		"the release's `PROGRAM` that such an image runs, with any arguments")
	addOutgoingFlags(cmd, &job.Outgoing)
	return cmd
}

func publishExamples() string {
	var lines []string
	for _, destination := range jobs.DestinationExamples() {
		lines = append(lines, "  ggmlpack publish dist "+destination)
	}
	promote := "  ggmlpack publish oci://registry.example.com/ggml:beta oci://registry.example.com/ggml:stable site/stable"
	return strings.Join(append(lines, promote), "\n")
}
