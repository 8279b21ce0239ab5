package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/build"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

func buildCommand(a *app) *cobra.Command {
	var job jobs.Build
	cmd := &cobra.Command{
		Use:   "build SELECTOR...",
		Short: "Build and audit cells, and add them to a release",
		Long: `Build and audit cells, and add them to a release.

A selector is PLATFORM/BACKEND/LEVEL with globs; fields left off mean all. "all" is every cell
that can be built here. "host" is this machine's best level, the baseline, and its GPUs' backends.`,
		Example: "  ggmlpack build host\n  ggmlpack build linux-x64/cpu '*/vulkan/avx2'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, selectors []string) error {
			job.Selectors = selectors
			return run(cmd.Context(), a, job.Run, PrintBuild)
		},
	}
	addProjectFlags(cmd, &job.Project)
	flags := cmd.Flags()
	flags.StringVar(&job.Out, "out", "dist", "the release's `DIR`")
	flags.StringVar(&job.Project.Version, "version", "",
		"the release's own `VERSION`, such as b6123 or 1.1.1.1 ($GGMLPACK_VERSION)")
	flags.StringArrayVar(&job.Project.GPUTargets, "gpu-targets", nil,
		"compile a backend for these GPUs and not the configured ones, as `BACKEND=A,B`")
	flags.BoolVar(&job.Replace, "replace", false, "drop a release of another source that is in --out")
	flags.BoolVar(&job.Strict, "strict", false, "fail if any selected cell cannot be built here")
	addNoSignFlag(cmd, &job.Project)
	flags.BoolVar(&job.DryRun, "dry-run", false, "print the exact commands and run none")
	flags.BoolVar(&job.Explain, "explain", false, "name the changed files and options of each part that is not cached")
	flags.BoolVar(&job.Verify, "verify", false, "compile afresh and compare with the cache")
	flags.IntVarP(&job.Jobs, "jobs", "j", 0,
		"compile steps at once (default: $GGMLPACK_JOBS, else what cores and memory allow)")
	flags.StringVar(&job.Launcher, "launcher", "",
		"hand each compile to this `PROGRAM`, such as ccache, sccache or distcc")
	flags.StringVar(&job.CacheFrom, "cache-from", "",
		"take compiled parts and objects from `oci://HOST/REPO` ($GGMLPACK_CACHE_FROM)")
	flags.StringVar(&job.CacheTo, "cache-to", "",
		"take compiled parts and objects from `oci://HOST/REPO`, and add new ones ($GGMLPACK_CACHE_TO)")
	return cmd
}

// PrintBuild prints what became of each part.
func PrintBuild(out io.Writer, result *build.Result) {
	for _, command := range result.Commands {
		fmt.Fprintln(out, command)
	}
	rows := [][]string{{"PART", "STATUS", ""}}
	for _, part := range result.Parts {
		details := strings.Split(part.Reason, "\n")
		if part.Status == build.Built {
			details[0] = fmt.Sprintf("%.0f s", part.Seconds)
		}
		if part.Log != "" {
			details = append(details, "log: "+part.Log)
		}
		name := part.Part
		if len(part.Levels) == 1 {
			name += "/" + part.Levels[0]
		}
		rows = append(rows, []string{name, string(part.Status), details[0]})
		for _, line := range details[1:] {
			rows = append(rows, []string{"", "", strings.ReplaceAll(line, "\t", " ")})
		}
	}
	ui.Table(out, rows)
	if result.Release != "" {
		holds := "ggml " + result.GGML
		if result.Project.Name != "" {
			holds = result.Project.String() + " with " + holds
		}
		fmt.Fprintf(out, "%s holds %s for %s\n", result.Release, holds, strings.Join(result.Bundles, ", "))
	}
}

func addConfigFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "config", "",
		"configuration `FILE` (default: $GGMLPACK_CONFIG, else ggmlpack.yaml if there is one)")
}

func addProjectFlags(cmd *cobra.Command, p *jobs.Project) {
	addConfigFlag(cmd, &p.Config)
	cmd.Flags().StringVar(&p.Source, "source", "", "build this folder, archive or git URL instead of a locked ggml")
	cmd.Flags().StringVar(&p.GGML, "ggml", "", "a locked ggml `VERSION`, or a semver range over them")
	cmd.Flags().StringVar(&p.Toolchain, "toolchain", "", `"locked" (the default) or "system", the machine's own tools`)
}
