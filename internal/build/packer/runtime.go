package packer

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// gathered is some parts that come with a module.
type gathered struct {
	Staged   []release.Staged `json:"staged"`
	Warnings []string         `json:"warnings"`
}

// stageRuntime archives the vendor libraries that a module imports, and then those that it opens on demand.
func (s Stager) stageRuntime(ctx context.Context, c Compiled, module bundles.Part) ([]release.Staged, error) {
	if len(c.Spec.SDK.Dirs) == 0 {
		return nil, nil
	}
	file, err := binfile.Open(c.Output.ModulePath())
	if err != nil {
		return nil, err
	}
	parts, err := s.stageLibraries(ctx, c, module, file.ImportNames(), file.Undefined, nil)
	declared := c.Spec.Module.OnDemand
	if err != nil || declared == nil {
		return parts, err
	}
	later, err := s.stageLibraries(ctx, c, module, declared.Libraries, nil, onDemandFor(module, declared))
	return append(parts, later...), err
}

// stageLibraries makes one runtime part of these libraries and all that they need, if the bundle must hold any.
func (s Stager) stageLibraries(
	ctx context.Context,
	c Compiled,
	module bundles.Part,
	libraries []string,
	calls []binfile.Symbol,
	onDemand *bundles.OnDemand,
) ([]release.Staged, error) {
	sdk := harvest.Runtime{Spec: c.Spec, Core: c.Core.output, Progress: s.Packer.Progress}
	request := sdk.Request(libraries, c.Output.Files...)
	if len(collect.Wanted(module.Platform, libraries, request.Provided)) == 0 {
		return nil, nil
	}
	request.Calls = calls
	request.GPUTargets = collect.GPUTargetsOf(module)
	gather := func() (gathered, error) {
		found, err := sdk.Gather(ctx, request)
		if err != nil {
			return gathered{}, err
		}
		staged, err := s.Packer.ArchiveRuntime(module, found, onDemand)
		return gathered{Staged: staged, Warnings: found.Warnings}, err
	}
	var result gathered
	var err error
	if c.Spec.SDK.AllLocked() {
		result, err = rememberRuntime(s.Packer.Parts, module, onDemand, request, gather)
	} else {
		// Nothing short of the files themselves tells whether the machine's own SDK has changed.
		result, err = gather()
	}
	for _, warning := range result.Warnings {
		s.Say("warning: %s: %s", c.Spec.Name, warning)
	}
	return result.Staged, err
}

// rememberRuntime spares a locked SDK, whose folders are named after its packages, from being installed or read again.
func rememberRuntime(
	parts cache.Parts,
	module bundles.Part,
	onDemand *bundles.OnDemand,
	request collect.Request,
	gather func() (gathered, error),
) (gathered, error) {
	key := cache.Inputs{
		"runtime of": release.PartID(module),
		"sdk":        strings.Join(request.SDK, "\n"),
		"ggmlpack":   cache.SelfHash(),
		"imports":    fmt.Sprint(request.Imports, request.Calls, request.Provided, request.GPUTargets),
		"on demand":  fmt.Sprint(onDemand),
	}.Key()
	return rememberStaged(parts, key, gather)
}

// rememberStaged returns the parts that gather made under this key before, as long as their archives are in the cache.
func rememberStaged(parts cache.Parts, key cache.Key, gather func() (gathered, error)) (gathered, error) {
	lost := func(staged release.Staged) bool {
		return parts.Get(cache.Key(filepath.Base(filepath.Dir(staged.ArchivePath))), &bundles.Part{}) == nil
	}
	var result gathered
	if parts.Get(key, &result) != nil && !slices.ContainsFunc(result.Staged, lost) {
		return result, nil
	}
	result, err := gather()
	if err != nil {
		return result, err
	}
	_, err = parts.Put(key, func(string) (any, error) { return result, nil })
	return result, err
}
