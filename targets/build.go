package targets

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/magefile/mage/mg"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// Build compiles cells into the release in dist, and leaves an archive of each bundle there.
type Build mg.Namespace

// Host builds for this machine, loads the result and checks a computation.
func (b Build) Host(
	ctx context.Context,
	out, config, source, ggml, toolchain, version, gpuTargets, launcher, cacheFrom, cacheTo *string,
	jobs *int,
	strict, dryRun, replace, explain, verify, noSign, noSmoke *bool,
) error {
	err := b.Cells(ctx, "host", out, config, source, ggml, toolchain, version, gpuTargets, launcher, cacheFrom, cacheTo,
		jobs, strict, dryRun, replace, explain, verify, noSign, noSmoke)
	if err != nil || value(dryRun) {
		return err
	}
	return run(ctx, "check", nil, releaseDir(out))
}

// All builds every cell that this machine can, and carries on past a failure.
func (b Build) All(
	ctx context.Context,
	out, config, source, ggml, toolchain, version, gpuTargets, launcher, cacheFrom, cacheTo *string,
	jobs *int,
	strict, dryRun, replace, explain, verify, noSign, noSmoke *bool,
) error {
	return b.Cells(ctx, "all", out, config, source, ggml, toolchain, version, gpuTargets, launcher, cacheFrom, cacheTo,
		jobs, strict, dryRun, replace, explain, verify, noSign, noSmoke)
}

// Cells builds what the comma-separated selectors cover, such as linux-x64/cpu,*/vulkan.
// Spaces separate the lists of several backends in -gputargets.
func (Build) Cells(
	ctx context.Context,
	selectors string,
	out, config, source, ggml, toolchain, version, gpuTargets, launcher, cacheFrom, cacheTo *string,
	jobs *int,
	strict, dryRun, replace, explain, verify, noSign, noSmoke *bool,
) error {
	failure := run(ctx, "build", flags{
		"out": out, "config": config, "source": source, "ggml": ggml, "toolchain": toolchain, "version": version,
		"gpu-targets": strings.Fields(value(gpuTargets)), "launcher": launcher, "jobs": jobs,
		"cache-from": cacheFrom, "cache-to": cacheTo,
		"strict": strict, "dry-run": dryRun, "replace": replace, "explain": explain, "verify": verify, "no-sign": noSign,
	}, selectors)
	if value(dryRun) || ctx.Err() != nil || mg.ExitStatus(failure) == wrongUse {
		return failure
	}
	// Parts that were built beside a failed one still get their archives.
	if failure != nil && !isRelease(releaseDir(out)) {
		return failure
	}
	err := run(ctx, "pack", flags{"config": config, "no-smoke": noSmoke}, releaseDir(out))
	return cmp.Or(failure, err)
}

func isRelease(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, bundles.IndexFile))
	return err == nil
}

// Import adds libraries that were built some other way, with their vendor runtime, as PLATFORM/BACKEND.
// Commas separate several values of -define.
func (Build) Import(
	ctx context.Context,
	dir, cell string,
	sdk, out, config, ggml, version, abi, define *string,
	noSign, noSmoke *bool,
) error {
	if err := refuseFlags(dir, cell); err != nil {
		return err
	}
	err := run(ctx, "import", flags{
		"cell": &cell, "sdk": sdk, "out": out, "config": config, "ggml": ggml, "version": version, "abi": abi,
		"define": list(value(define)), "no-sign": noSign,
	}, dir)
	if err != nil {
		return err
	}
	return run(ctx, "pack", flags{"config": config, "no-smoke": noSmoke}, releaseDir(out))
}

// Matrix tells what there is to build.
type Matrix mg.Namespace

// List prints each cell, and whether it can be built here or why not.
func (Matrix) List(ctx context.Context, cells, config, source, ggml, toolchain *string) error {
	given := flags{"config": config, "source": source, "ggml": ggml, "toolchain": toolchain}
	return run(ctx, "matrix", given, cmp.Or(value(cells), "all"))
}

// Toolchains looks after compilers and SDKs.
type Toolchains mg.Namespace

// Doctor lists the tools found, those missing, and how to get them.
func (Toolchains) Doctor(ctx context.Context, cells, config, toolchain *string) error {
	return run(ctx, "doctor", flags{"config": config, "toolchain": toolchain}, cmp.Or(value(cells), "all"))
}

// Lock renews the locked versions and hashes, of all sets or of the comma-separated ones.
func (Toolchains) Lock(ctx context.Context, sets, config, out *string) error {
	return run(ctx, "lock", flags{"config": config, "out": out}, list(value(sets))...)
}

// Cache looks after the cache.
type Cache mg.Namespace

// Prune trims the build cache to a size, such as 5GB.
func (Cache) Prune(ctx context.Context, maxSize, unused *string, dryRun *bool) error {
	return run(ctx, "cache prune", flags{"max-size": maxSize, "unused": unused, "dry-run": dryRun})
}
