package build

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// job is one CMake build tree and the parts that it compiles.
type job struct {
	*cmake.Tree
	parts []*partBuild
	// core is the platform's core, against which every other job links.
	core *partBuild
	// gpuTargets is how many are built.
	gpuTargets int
	// version is the project's, in its own job.
	version string
	// hasForcedImports is set once they are known, and with them whether a cached module will do.
	hasForcedImports bool
}

// partBuild is one part that a job compiles.
type partBuild struct {
	part bundles.Part
	// targets are CMake's, dependencies first.
	targets []string
	inputs  cache.Inputs

	output  cmake.Output
	files   []release.Input
	staged  []release.Staged
	status  Status
	err     error
	elapsed time.Duration
	// judged is set when the gate takes the part. Whether it passed is then in err.
	judged bool
	// notices is the cache entry of the licence notices that the part carries.
	notices *cache.Entry

	// A core has these. components are those of files, and chooser is the libggml that ships in place of its own.
	components []bundles.Component
	chooser    *partBuild
}

func newJob(tree *cmake.Tree, core *partBuild, parts ...*partBuild) *job {
	if core != nil {
		tree.Core = &core.output
	}
	return &job{Tree: tree, core: core, parts: parts}
}

// moduleJob asks a backend's recipe how its module is built.
func (b *Builder) moduleJob(
	ctx context.Context,
	tree *source.Tree,
	platform matrix.Platform,
	backend matrix.Backend,
	forHost bool,
) (*job, error) {
	tools, err := b.toolsFor(ctx, platform, backend)
	if err != nil {
		return nil, fmt.Errorf("%s/%s: %w", platform, backend, err)
	}
	target := targetOf(tools)
	if target.GPUTargets, err = b.gpuTargets(ctx, backend, forHost); err != nil {
		return nil, err
	}
	module, err := backends.Recipe(backend).Module(target)
	if err != nil {
		return nil, fault.Inputf("%s/%s: %w", platform, backend, err)
	}
	j := &job{gpuTargets: cmp.Or(len(target.GPUTargets), tools.Needs.DefaultTargets)}
	j.Tree, err = cmake.ForModule(b.config, tree, tools, backend, module)
	return j, err
}

func (b *Builder) gpuTargets(ctx context.Context, backend matrix.Backend, forHost bool) ([]string, error) {
	configured := b.config.GPUTargets[backend]
	if len(configured) == 0 && forHost {
		return b.nativeTargets(ctx, backend)
	}
	var targets []string
	for _, target := range configured {
		if !strings.EqualFold(target, "native") {
			targets = append(targets, target)
			continue
		}
		native, err := b.nativeTargets(ctx, backend)
		if err != nil {
			return nil, fault.Inputf("%s: the GPU target \"native\" cannot be built, as %w; name the targets instead",
				backend, err)
		}
		if len(native) == 0 {
			return nil, fault.Inputf(
				"the GPU target \"native\" needs a %s device on this machine, and there is none; name the targets instead",
				backend,
			)
		}
		targets = append(targets, native...)
	}
	return targets, nil
}

func newPartBuild(part bundles.Part, targets ...string) *partBuild {
	part.ID = release.PartID(part)
	return &partBuild{part: part, targets: targets}
}

// pending returns the job's parts that are neither cached nor already failed.
func (j *job) pending() []*partBuild {
	return slices.DeleteFunc(
		slices.Clone(j.parts),
		func(pb *partBuild) bool { return pb.output.Entry != nil || pb.err != nil },
	)
}

func targetsOf(parts []*partBuild) []string {
	var targets []string
	for _, pb := range parts {
		targets = append(targets, pb.targets...)
	}
	return targets
}
