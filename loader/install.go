package loader

import (
	"context"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/load/start"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Install lays out in dir what [Open] would load, with headers and link libraries. The folder is flat, so that ggml's own
// discovery finds exactly the chosen level and backends, and [Open] loads it in place. It returns the folder's index.
// Each backend is tried first, unless the choice is [ForHost] or [WithoutRuntime], or the program has not called [Init].
func Install(ctx context.Context, source Source, dir string, options ...Option) (*bundles.Index, error) {
	o, err := configure(options)
	if err != nil {
		return nil, err
	}
	return start.Install(ctx, source, dir, o)
}

// InstallAll is [Install] for an installer: it asks no host, and keeps all of a platform's levels and backends, or those
// that [Only] and [Level] name. Backends whose file names collide, such as cuda12 and cuda13, get a folder each.
// With a [Variant] such as "linked-haswell", it installs that one linked bundle.
func InstallAll(
	ctx context.Context,
	source Source,
	dir string,
	platform matrix.Platform,
	options ...Option,
) (*bundles.Index, error) {
	o := apply(options)
	if policy := o.Trial.Policy; policy.RequireGPU || policy.MinMemory > 0 {
		o.Reader.Events.Logger.Warn("RequireGPU and MinMemory have no effect on InstallAll, which asks no host")
	}
	return start.InstallAll(ctx, source, dir, platform, o)
}
