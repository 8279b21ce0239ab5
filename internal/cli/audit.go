package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
)

func auditCommand(a *app) *cobra.Command {
	var job jobs.Audit
	var policy string
	var tree, sarif, markdown bool
	cmd := &cobra.Command{
		Use:   "audit PATH...",
		Short: "Tell what is missing from a native bundle, without running it",
		Long: `Audit judges a release, a folder, one library, an archive (tar, zip, 7z), a package (nupkg, wheel, npm, conda, jar,
aar, apk, deb, rpm), a URL or an oci:// reference, for Linux, Windows, macOS or Android. It looks at the bundle and at a
baseline or what the package promises, never at this machine.
It exits with status 1 if it finds an error.`,
		Example: `  ggmlpack audit dist
  ggmlpack audit app-win-cuda.zip --with cudart-win.zip --tree
  ggmlpack audit --baseline ubuntu-22.04 --policy audit.yaml app.tar.gz
  ggmlpack audit --diff https://example.com/ggml dist --markdown`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			job.Paths = paths
			if cmd.Flags().Changed("policy") {
				job.Policy = &policy
			}
			if sarif && a.json {
				return fault.Inputf("give --sarif or --json, not both")
			}
			if markdown && (a.json || !job.Diff) {
				return fault.Inputf("--markdown writes a comparison, so give it with --diff and without --json")
			}
			if markdown {
				return run(cmd.Context(), a, job.Run, printMarkdown)
			}
			if sarif {
				return run(cmd.Context(), a, job.Run, printSARIF)
			}
			return run(cmd.Context(), a, job.Run, PrintAudit(tree))
		},
	}
	cmd.Flags().StringArrayVar(&job.With, "with", nil,
		"add a companion package at `PATH`, such as a runtime that is shipped apart")
	cmd.Flags().StringArrayVar(&job.Baseline, "baseline", nil,
		"the oldest `HOST` to serve, such as glibc=2.17, macos=12 or ubuntu-22.04")
	cmd.Flags().StringVar(&policy, "policy", "",
		"accept the findings that this `FILE` gives reasons for (default: audit.policy in ggmlpack.yaml)")
	cmd.Flags().BoolVar(&tree, "tree", false, "also show what each library loads, and from where")
	cmd.Flags().BoolVar(
		&job.Diff,
		"diff",
		false,
		"show what changed, and what is lost, from the first PATH to the second",
	)
	cmd.Flags().BoolVar(&markdown, "markdown", false, "print the comparison as Markdown, for release notes")
	cmd.Flags().BoolVar(&sarif, "sarif", false, "print the findings as SARIF 2.1.0, for code scanning")
	cmd.MarkFlagsMutuallyExclusive("diff", "tree")
	cmd.MarkFlagsMutuallyExclusive("sarif", "tree")
	cmd.MarkFlagsMutuallyExclusive("sarif", "markdown")
	return cmd
}

// PrintAudit returns a printer of the reports, which may also show what each library loads.
func PrintAudit(tree bool) func(io.Writer, *jobs.Audited) {
	return func(out io.Writer, result *jobs.Audited) {
		for i, report := range result.Reports {
			if i > 0 {
				fmt.Fprintln(out)
			}
			if len(result.Reports) > 1 {
				fmt.Fprintf(out, "== %s\n", result.Inputs[i])
			}
			if tree {
				report.WriteTree(out)
			}
			report.WriteText(out)
		}
	}
}

func printMarkdown(out io.Writer, result *jobs.Audited) { result.Reports[0].WriteMarkdown(out) }
