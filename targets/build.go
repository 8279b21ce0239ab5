package targets

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/magefile/mage/mg"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// Build compiles cells into the release in dist, and leaves an archive of each bundle there.
type Build mg.Namespace

// Host builds for this machine, loads the result and checks a computation.
func (b Build) Host(ctx context.Context, out, source, ggml, toolchain *string, strict, dryRun *bool) error {
	if err := b.Cells(ctx, "host", out, source, ggml, toolchain, strict, dryRun); err != nil || on(dryRun) {
		return err
	}
	return Verify(ctx, out, nil)
}

// All builds every cell that this machine can, and carries on past a failure.
func (b Build) All(ctx context.Context, out, source, ggml, toolchain *string, strict, dryRun *bool) error {
	return b.Cells(ctx, "all", out, source, ggml, toolchain, strict, dryRun)
}

// Cells builds what the comma-separated selectors cover, such as linux-x64/cpu,*/vulkan.
func (Build) Cells(ctx context.Context, selectors string, out, source, ggml, toolchain *string, strict, dryRun *bool) error {
	flags := options(map[string]*string{"out": out, "source": source, "ggml": ggml, "toolchain": toolchain})
	failure := run(ctx, []string{"build", selectors}, slices.Concat(flags, switched("strict", strict), switched("dry-run", dryRun))...)
	// Parts that were built beside a failed one still get their archives.
	_, noRelease := os.Stat(filepath.Join(valueOr(out, defaultRelease), bundles.IndexFile))
	if on(dryRun) || ctx.Err() != nil || failure != nil && (noRelease != nil || mg.ExitStatus(failure) != 1) {
		return failure
	}
	if err := (Pack{}).Tar(ctx, out, nil); failure == nil {
		return err
	}
	return failure
}

// Import adds libraries that were built some other way, with their vendor runtime, as PLATFORM/BACKEND.
func (Build) Import(ctx context.Context, dir, cell string, sdk, out *string) error {
	if err := run(ctx, []string{"import", dir, "--cell", cell}, options(map[string]*string{"sdk": sdk, "out": out})...); err != nil {
		return err
	}
	return Pack{}.Tar(ctx, out, nil)
}

// Matrix tells what there is to build.
type Matrix mg.Namespace

// List prints each cell, and whether it can be built here or why not.
func (Matrix) List(ctx context.Context, cells, toolchain *string) error {
	return run(ctx, []string{"matrix", valueOr(cells, "all")}, options(map[string]*string{"toolchain": toolchain})...)
}

// Toolchains looks after compilers and SDKs.
type Toolchains mg.Namespace

// Doctor lists the tools found, those missing, and how to get them.
func (Toolchains) Doctor(ctx context.Context, cells, toolchain *string) error {
	return run(ctx, []string{"doctor", valueOr(cells, "all")}, options(map[string]*string{"toolchain": toolchain})...)
}

// Lock renews the locked versions and hashes.
func (Toolchains) Lock(ctx context.Context, out *string) error {
	return run(ctx, []string{"lock"}, options(map[string]*string{"out": out})...)
}

// Cache looks after the cache.
type Cache mg.Namespace

// Prune trims the build cache to a size, such as 5GB.
func (Cache) Prune(ctx context.Context, maxSize *string) error {
	return run(ctx, []string{"cache", "prune"}, options(map[string]*string{"max-size": maxSize})...)
}
