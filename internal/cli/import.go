package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/build/importer"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func importCommand(a *app) *cobra.Command {
	var job jobs.Import
	cmd := &cobra.Command{
		Use:   "import DIR --cell PLATFORM/BACKEND",
		Short: "Add libraries that were built some other way to a release, with their vendor runtime",
		Long: `Add libraries that were built some other way to a release, with their vendor runtime.

DIR is a folder, an archive or a package such as a wheel, for any platform on any machine. ggml may be built
with modules, linked to its backends, or inside another library. The project's libraries come with it.
What they need comes from --sdk, from DIR itself, or from the locked vendor packages.
Nothing is added unless the audit passes.`,
		Example: `  ggmlpack import build/bin --cell win-x64/cuda13
  ggmlpack import out --cell linux-x64/hip --sdk /opt/rocm`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			job.Dir = args[0]
			return run(cmd.Context(), a, job.Run, PrintImport)
		},
	}
	addNoSignFlag(cmd, &job.Project)
	flags := cmd.Flags()
	flags.StringVar(&job.Cell, "cell", "",
		"the `PLATFORM/BACKEND` that the libraries are built for, with +VARIANT if they have one")
	flags.StringVar(&job.Folder, "folder", "", "the `FOLDER` within DIR to import, where that holds several builds")
	flags.StringArrayVar(&job.SDK, "sdk", nil,
		"look for the vendor runtime in this folder or wheel (`PATH`) before the locked packages")
	flags.StringVar(&job.Out, "out", "dist", "the release's `DIR`")
	flags.StringVar(&job.GGML, "ggml", "", "ggml's `VERSION`, where the files do not hold it")
	flags.StringVar(&job.Project.Version, "version", "",
		"the `VERSION` of a release that this import starts ($GGMLPACK_VERSION)")
	flags.StringVar(&job.Compiler, "abi", "",
		"the compiler `FAMILY`: gnu, msvc, llvm, apple or ndk (default: what the files show)")
	flags.StringArrayVar(&job.Defines, "define", nil,
		"a `NAME=VALUE` that sized ggml's structures, such as GGML_MAX_NAME=128")
	addConfigFlag(cmd, &job.Project.Config)
	return cmd
}

// PrintImport prints each part and where it came from.
func PrintImport(out io.Writer, result *importer.Result) {
	rows := [][]string{{"PART", "FILES", "FROM"}}
	for _, part := range result.Parts {
		var from []string
		for _, component := range part.Components {
			from = append(from, strings.TrimSpace(component.Name+" "+component.Version))
		}
		rows = append(rows, []string{part.ID, fmt.Sprint(len(part.Files)), strings.Join(from, ", ")})
	}
	ui.Table(out, rows)
	fmt.Fprintf(
		out,
		"%s holds %s for %s\n",
		result.Release,
		release.GGMLName(result.GGML),
		strings.Join(result.Bundles, ", "),
	)
}
