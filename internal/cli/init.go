package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/jobs"
)

func initCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a starting ggmlpack.yaml",
		Long: "Write a commented ggmlpack.yaml into DIR, or the working folder. If the folder is ggml, or a CMake project\n" +
			"that carries ggml, the file builds that source. An existing configuration is never overwritten.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd.Context(), a, jobs.Init{Dir: append(args, ".")[0]}.Run, printInit)
		},
	}
}

func printInit(out io.Writer, result *jobs.Initialised) {
	which := "the locked ggml " + result.GGML
	if result.Tree != nil {
		which = fmt.Sprintf("ggml %s from %s", result.GGML, filepath.Join(result.Tree.Dir, result.GGMLDir))
	}
	if targets := slices.Concat(result.Libraries, result.Programs); len(targets) > 0 {
		which += ", and the project's targets " + strings.Join(targets, ", ")
	}
	fmt.Fprintf(
		out,
		"Wrote %s, which builds %s.\nIn that folder, `ggmlpack matrix` lists the cells and `ggmlpack build host` builds for this machine.\n",
		result.Path,
		which,
	)
}
