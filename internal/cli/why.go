package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
)

func whyCommand(a *app) *cobra.Command {
	var tree bool
	cmd := &cobra.Command{
		Use:   "why LIBRARY",
		Short: "Tell why a library does not load on this machine",
		Long: `Why follows this machine's loader from LIBRARY, a path or a name on the search path, through all that it imports
or opens at run time, and checks symbols and the CPU. It runs none of that code.
It exits with status 1 if the library would not load.`,
		Example: `  ggmlpack why ./libggml-cuda.so
  ggmlpack why libcuda.so.1 --tree`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := audit.Why(cmd.Context(), args[0], host.Platform(), host.CPUFeatures())
			if err != nil {
				return err
			}
			a.report(report, func(out io.Writer) {
				if tree {
					report.WriteTree(out)
				}
				if len(report.Findings) > 0 || len(report.Groups) == 0 {
					(&audit.Report{Findings: report.Findings, Notes: report.Notes}).WriteText(out)
				}
				if report.Err() == nil && len(report.Groups) > 0 {
					fmt.Fprintf(out, "%s should load here: every library and symbol that it needs is found.\n",
						report.Groups[0].Name)
				}
			})
			if report.Err() != nil {
				return jobs.ErrFindings
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&tree, "tree", false, "also show what each library loads, and from where")
	return cmd
}
