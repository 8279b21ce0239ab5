package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/publish"
)

func mergeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "merge OUT RELEASE...",
		Short:   "Join the releases that several machines built",
		Example: "  ggmlpack merge dist shards/*",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			index, err := publish.Merge(cmd.Context(), args[0], args[1:]...)
			if err != nil {
				return err
			}
			names := []string{}
			for _, bundle := range index.Bundles {
				names = append(names, bundle.String())
			}
			return a.report(map[string]any{"release": args[0], "bundles": names}, func(out io.Writer) {
				fmt.Fprintf(out, "%s holds %s %s:\n", args[0], index.Name, index.Version)
				for _, name := range names {
					fmt.Fprintln(out, " ", name)
				}
			})
		},
	}
}
