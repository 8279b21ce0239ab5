package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func cacheCommand(a *app) *cobra.Command {
	var job jobs.Prune
	pruneCommand := &cobra.Command{
		Use:   "prune",
		Short: "Trim the build cache and the loader's store",
		Long: `Trim the build cache to a size, and drop from the loader's store what has long gone unused.

Build trees go first, then toolchains, sources and compiled parts; among each, the least recently used.
What a running build uses stays, and so does whatever ggmlpack did not make.
A build that compiles does the same afterwards, but spares whatever was used in the last day.

In the store, each release keeps its current version, one to fall back on, and whatever is pinned or running.`,
		Example: "  ggmlpack cache prune --max-size 5GB",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), a, job.Run, PrintPrune)
		},
	}
	pruneCommand.Flags().StringVar(&job.MaxSize, "max-size", "",
		"the most to keep (default: $"+cache.LimitVariable+", or "+cache.DefaultLimit+")")
	pruneCommand.Flags().DurationVar(&job.Unused, "unused", jobs.DefaultUnused,
		"drop stored bundles that have not been loaded for this long")
	pruneCommand.Flags().BoolVar(&job.Abandoned, "abandoned", false,
		"also drop the last versions of a release that has not been opened for that long; it then needs the network")
	pruneCommand.Flags().BoolVar(&job.DryRun, "dry-run", false, "tell what would be freed, and remove nothing")
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Look after the cache",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fault.Inputf("cache needs a command; try `ggmlpack cache prune`")
		},
	}
	cmd.AddCommand(pruneCommand)
	return cmd
}

// PrintPrune prints how much was freed.
func PrintPrune(out io.Writer, result *jobs.Pruned) {
	verb := "freed"
	if result.DryRun {
		verb = "would free"
	}
	fmt.Fprintf(out, "%s %s, which leaves %s in the build cache\n", verb, ui.Size(result.Freed), ui.Size(result.Left))
	if result.InUse > 0 {
		fmt.Fprintln(out, "what is left is in use; prune again when the running builds have ended")
	}
}
