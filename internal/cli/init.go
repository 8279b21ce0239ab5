package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/projects/bindings"
)

func initCommand(a *app) *cobra.Command {
	var job jobs.Init
	known := strings.Join(bindings.Names(), ", ")
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a starting ggmlpack.yaml",
		Long: "Write a commented ggmlpack.yaml into DIR, or the working folder. If the folder is ggml, or a CMake project\n" +
			"that carries ggml, the file builds that source. An existing configuration is never overwritten.\n\n" +
			"With --for, the file builds the llama.cpp or whisper.cpp that a binding was made for. That is read from the\n" +
			"binding's own package or repository, through pip, npm, go or git. A tree that the package carries is put in DIR.",
		Example: "  ggmlpack init --for llama-cpp-python@0.3.36",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("for") && strings.TrimSpace(job.For) == "" {
				return fault.Inputf("--for is empty; name one of %s", known)
			}
			job.Dir = append(args, ".")[0]
			return run(cmd.Context(), a, job.Run, printInit)
		},
	}
	cmd.Flags().StringVar(&job.For, "for", "", "the `BINDING[@VERSION]` to build for: "+known)
	return cmd
}

func printInit(out io.Writer, result *jobs.Initialised) {
	which := "the locked ggml " + result.GGML
	if result.Tree != nil {
		which = fmt.Sprintf("ggml %s from %s", result.GGML, filepath.Join(result.Tree.Dir, result.GGMLDir))
	}
	if result.Binding != "" {
		which = fmt.Sprintf("%s, the source of %s", result.Source, result.Binding)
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
