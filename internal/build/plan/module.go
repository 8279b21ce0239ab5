package plan

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

func (m jobMaker) moduleJob(
	ctx context.Context,
	platform matrix.Platform,
	backend matrix.Backend,
	restsOn RestsOn,
) (*Job, error) {
	spec, cost, err := m.moduleSpec(ctx, platform, backend)
	if err != nil {
		return nil, err
	}
	described := bundles.Part{
		Kind:     bundles.KindBackend,
		Platform: platform,
		Backend:  backend,
		Variant:  spec.Module.Variant,
		Requires: spec.Module.Requires,
	}
	return m.newJob(spec, cost, restsOn, Part{Part: described, Targets: []string{"ggml-" + spec.Family}})
}

// moduleSpec also returns the rough CPU time of the module, or of one level.
func (m jobMaker) moduleSpec(
	ctx context.Context,
	platform matrix.Platform,
	backend matrix.Backend,
) (*cmake.Spec, time.Duration, error) {
	own, err := m.askRecipe(ctx, platform, backend, m.forHost[backend])
	if err != nil {
		return nil, 0, err
	}
	var generator *cmake.Spec
	if own.module.SharedGeneration {
		here, err := m.askRecipe(ctx, m.planner.Tools.Machine().Platform, backend, false)
		if err != nil {
			return nil, 0, err
		}
		generator, err = m.setup.Generator(here.tools, backend, here.module)
		if err != nil {
			return nil, 0, err
		}
	}
	spec, err := m.setup.Module(own.tools, backend, own.module, generator)
	return spec, moduleCost(own.tools.Needs, own.gpuTargets), err
}

// answer is how a recipe builds its module with the tools and GPU targets at hand.
type answer struct {
	tools      tools.Tools
	gpuTargets []string
	module     recipes.Module
}

func (m jobMaker) askRecipe(
	ctx context.Context,
	platform matrix.Platform,
	backend matrix.Backend,
	forHost bool,
) (answer, error) {
	found, err := m.planner.Tools.For(ctx, platform, backend)
	if err != nil {
		return answer{}, fmt.Errorf("%s/%s: %w", platform, backend, err)
	}
	targets, err := m.gpuTargets(ctx, backend, forHost)
	if err != nil {
		return answer{}, err
	}
	target := found.Target(targets)
	target.CuBLAS = m.setup.Config.CuBLAS
	module, err := backends.Recipe(backend).Module(target)
	if err != nil {
		return answer{}, fault.Inputf("%s/%s: %w", platform, backend, err)
	}
	if module.Headers != nil {
		headers, err := m.planner.Tools.Headers(module.Headers.SDK, found)
		if err != nil {
			return answer{}, fmt.Errorf("%s/%s: %w", platform, backend, err)
		}
		found.Headers = *headers
		options := map[string]string{module.Headers.Option: filepath.ToSlash(headers.Dirs[0])}
		maps.Copy(options, module.Options)
		module.Options = options
	}
	return answer{tools: found, gpuTargets: targets, module: module}, nil
}

// gpuTargets returns the configured ones, with "native" resolved. A backend for this machine defaults to its GPUs'.
func (m jobMaker) gpuTargets(ctx context.Context, backend matrix.Backend, forHost bool) ([]string, error) {
	named := m.setup.Config.GPUTargets[backend]
	if len(named) == 0 && forHost {
		return m.planner.Tools.NativeTargets(ctx, backend)
	}
	var targets []string
	for _, target := range named {
		if !strings.EqualFold(target, "native") {
			targets = append(targets, target)
			continue
		}
		native, err := m.planner.Tools.NativeTargets(ctx, backend)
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
