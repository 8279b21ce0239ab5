package targets

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/magefile/mage/mg"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build"
	"github.com/ggmlpack/ggmlpack/internal/build/importer"
	"github.com/ggmlpack/ggmlpack/internal/cli"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
)

// Build compiles cells into the release in dist, and leaves an archive of each bundle there.
type Build mg.Namespace

// Host builds for this machine, loads the result and checks a computation.
func (b Build) Host(ctx context.Context, out, source, ggml, toolchain *string, strict, dryRun *bool) error {
	if err := b.Cells(ctx, "host", out, source, ggml, toolchain, strict, dryRun); err != nil || value(dryRun) {
		return err
	}
	return Verify(ctx, out, nil)
}

// All builds every cell that this machine can, and carries on past a failure.
func (b Build) All(ctx context.Context, out, source, ggml, toolchain *string, strict, dryRun *bool) error {
	return b.Cells(ctx, "all", out, source, ggml, toolchain, strict, dryRun)
}

// Cells builds what the comma-separated selectors cover, such as linux-x64/cpu,*/vulkan.
func (Build) Cells(
	ctx context.Context,
	selectors string,
	out, source, ggml, toolchain *string,
	strict, dryRun *bool,
) error {
	job := jobs.Build{
		Project: jobs.Project{Source: value(source), GGML: value(ggml), Toolchain: value(toolchain)},
		Request: build.Request{
			Selectors: []string{selectors},
			Out:       releaseDir(out),
			Strict:    value(strict),
			DryRun:    value(dryRun),
		},
	}
	failure := run(ctx, "build", job.Run, cli.PrintBuild)
	// Parts that were built beside a failed one still get their archives.
	_, noRelease := os.Stat(filepath.Join(job.Out, bundles.IndexFile))
	if job.DryRun || ctx.Err() != nil || failure != nil && (noRelease != nil || mg.ExitStatus(failure) != 1) {
		return failure
	}
	err := (Pack{}).Tar(ctx, out, nil)
	if failure == nil {
		return err
	}
	return failure
}

// Import adds libraries that were built some other way, with their vendor runtime, as PLATFORM/BACKEND.
func (Build) Import(ctx context.Context, dir, cell string, sdk, out *string) error {
	job := jobs.Import{Request: importer.Request{Dir: dir, Cell: cell, Out: releaseDir(out)}}
	if sdk != nil {
		job.SDK = []string{*sdk}
	}
	if err := run(ctx, "import", job.Run, cli.PrintImport); err != nil {
		return err
	}
	return Pack{}.Tar(ctx, out, nil)
}

// Matrix tells what there is to build.
type Matrix mg.Namespace

// List prints each cell, and whether it can be built here or why not.
func (Matrix) List(ctx context.Context, cells, toolchain *string) error {
	return run(ctx, "matrix", survey(cells, toolchain).Cells, cli.PrintCells)
}

func survey(cells, toolchain *string) jobs.Survey {
	return jobs.Survey{
		Project:   jobs.Project{Toolchain: value(toolchain)},
		Selectors: []string{cmp.Or(value(cells), "all")},
	}
}

// Toolchains looks after compilers and SDKs.
type Toolchains mg.Namespace

// Doctor lists the tools found, those missing, and how to get them.
func (Toolchains) Doctor(ctx context.Context, cells, toolchain *string) error {
	return run(ctx, "doctor", survey(cells, toolchain).Tools, cli.PrintTools)
}

// Lock renews the locked versions and hashes.
func (Toolchains) Lock(ctx context.Context, out *string) error {
	return run(ctx, "lock", jobs.Lock{Out: value(out)}.Run, cli.PrintLock)
}

// Cache looks after the cache.
type Cache mg.Namespace

// Prune trims the build cache to a size, such as 5GB.
func (Cache) Prune(ctx context.Context, maxSize *string) error {
	return run(ctx, "cache", jobs.Prune{MaxSize: value(maxSize), Unused: jobs.DefaultUnused}.Run, cli.PrintPrune)
}
