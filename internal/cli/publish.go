package cli

import (
	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/publish/nuget"
)

func publishCommand(a *app) *cobra.Command {
	var job jobs.Publish
	cmd := &cobra.Command{
		Use:   "publish RELEASE DEST",
		Short: "Send a release to an OCI registry, a NuGet feed, a Python index or a folder",
		Long: "Send a release to " + jobs.Destinations() + ".\n\n" +
			"A registry's credentials come from the Docker keychain, a feed's key from " + nuget.KeyVariable + ",\n" +
			"and an index's login from TWINE_USERNAME and TWINE_PASSWORD.\n" +
			"After a failure, the same command finishes the job.",
		Example: "  ggmlpack publish dist oci://registry.example.com/team/ggml:1.1.1\n" +
			"  ggmlpack publish dist nuget+https://feed.example.com/v3/index.json\n" +
			"  ggmlpack publish dist pypi+https://index.example.com/legacy/\n  ggmlpack publish dist site/ggml",
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.Release = args[0]
			job.Destination = args[1]
			return run(cmd.Context(), a, job.Run, PrintSent)
		},
	}
	cmd.Flags().BoolVar(&job.DryRun, "dry-run", false, "make every check and list what would be sent, but send nothing")
	addOutgoingFlags(cmd, &job.Outgoing)
	return cmd
}
