package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/ggmlpack/ggmlpack/publish"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func packCommand(a *app) *cobra.Command {
	var job jobs.Pack
	cmd := &cobra.Command{
		Use:     "pack RELEASE",
		Short:   "Write a release as archives, images or packages",
		Long:    "Write a release into a folder, in one of these formats:\n\n" + jobs.FormatHelp(),
		Example: "  ggmlpack pack dist --format tar\n  ggmlpack pack dist --format nuget --prefix MyApp --out feed",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.Release = args[0]
			return run(cmd.Context(), a, job.Run, PrintSent)
		},
	}
	cmd.Flags().StringVar(&job.Format, "format", "tar",
		"what to write: "+jobs.FormatNames())
	cmd.Flags().StringVar(&job.Out, "out", "",
		"the folder to write into (default: the release's for tar, else packages/FORMAT)")
	cmd.Flags().StringVar(&job.Tag, "tag", "", "the tag in an OCI layout (default: the release's version)")
	addOutgoingFlags(cmd, &job.Outgoing)
	return cmd
}

func addOutgoingFlags(cmd *cobra.Command, f *jobs.Outgoing) {
	addConfigFlag(cmd, &f.Config)
	flags := cmd.Flags()
	flags.StringVar(&f.MaxSize, "max-size", "",
		"the largest file that the destination takes; NuGet packages are split to fit (default for them: 250MB)")
	flags.StringVar(&f.Prefix, "prefix", "",
		"the start of each package's name (default: the release's name)")
	flags.StringVar(&f.Layout, "layout", "", `"llamasharp" with NuGet, or "node-llama-cpp@VERSION" with npm`)
	flags.BoolVar(&f.TakeOver, "take-over", false,
		"let an older version, or a release of another name, take over a folder's index or a tag such as latest")
	flags.StringVar(&f.KeyFile, "key", "",
		"the secret key's file, which a signed release needs to take over (default: the text in "+jobs.SignKeyVariable+")")
	flags.StringSliceVar(&f.Channels, "channel", nil,
		"a `TAG`, or a pattern such as v*, that may move to a newer version although it has a digit")
	flags.StringArrayVar(&f.PinKeys, "pin-key", nil, "take only a release that this minisign public `KEY` has signed")
	flags.BoolVar(&f.NoSmoke, "no-smoke", false, "do not run the configuration's smoke commands, as another machine has")
	flags.BoolVar(&f.Partial, "partial", false, "accept a release that lacks cells which the configuration asks for")
}

// PrintSent prints what became of each artifact.
func PrintSent(out io.Writer, result *jobs.Sent) {
	printSmoke(out, result.Smoke)
	printArtifacts(out, result.Destination, result.Artifacts)
	digest := result.Digest
	for _, other := range result.Others {
		printArtifacts(out, other.Destination, other.Artifacts)
		digest = cmp.Or(digest, other.Digest)
	}
	if digest != "" {
		fmt.Fprintln(out, "The index's digest, for pinning:", digest)
	}
}

func printArtifacts(out io.Writer, destination string, artifacts []publish.Artifact) {
	fmt.Fprintf(out, "%s:\n", destination)
	var rows [][]string
	for _, artifact := range artifacts {
		rows = append(rows, []string{"", string(artifact.Status), ui.Size(artifact.Size), artifact.Name})
	}
	ui.Table(out, rows)
}
