package packer

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// targetsToDivide returns the GPU targets that get a part of their own: none unless the recipe asks for it, and the
// module has several.
func targetsToDivide(module bundles.Part) []string {
	targets := collect.GPUTargetsOf(module)
	if !backends.Profile(module.Backend).DividesByTarget || len(targets) < 2 {
		return nil
	}
	return targets
}

// forTarget describes the part that stands in for whole on one GPU target.
func forTarget(whole bundles.Part, target string) bundles.Part {
	return bundles.Part{
		Kind:     whole.Kind.ForOneTarget(),
		Of:       whole.ID,
		Target:   target,
		Platform: whole.Platform,
		Backend:  whole.Backend,
		Variant:  whole.Variant,
		ABI:      whole.ABI,
	}
}

// archiveModuleTargets makes a module for each GPU target from the whole one, and compiles nothing.
// files are the whole module's, and unsigned is the path of its binary before it was signed.
func (p Packer) archiveModuleTargets(
	ctx context.Context,
	whole bundles.Part,
	files []release.Input,
	unsigned string,
) ([]release.Staged, error) {
	targets := targetsToDivide(whole)
	if len(targets) == 0 {
		return nil, nil
	}
	// A new signature changes the whole module's archive, and so this key.
	key := cache.Inputs{"targets of": whole.ID, "archive": whole.Archive.SHA256, "ggmlpack": cache.SelfHash()}
	result, err := rememberStaged(p.Parts, key.Key(), func() (gathered, error) {
		defer p.Progress.Start(whole.ID + " by GPU target").End()
		var result gathered
		for _, target := range targets {
			staged, err := p.archiveModuleTarget(ctx, forTarget(whole, target), files, unsigned)
			if err != nil {
				return result, fmt.Errorf("%s for %s alone: %w", whole.ID, target, err)
			}
			// Code that cannot be divided, such as a compressed HIP bundle, gives nothing smaller.
			if staged.Archive.Size < whole.Archive.Size {
				result.Staged = append(result.Staged, staged)
			}
		}
		return result, nil
	})
	return result.Staged, err
}

func (p Packer) archiveModuleTarget(
	ctx context.Context,
	part bundles.Part,
	files []release.Input,
	unsigned string,
) (release.Staged, error) {
	scratch, err := os.MkdirTemp("", "ggmlpack-target-")
	if err != nil {
		return release.Staged{}, err
	}
	defer os.RemoveAll(scratch)
	at := slices.IndexFunc(files, func(file release.Input) bool { return file.Role == bundles.RoleModule })
	module := release.Input{Path: files[at].Path, Role: bundles.RoleModule}
	module.Source = filepath.Join(scratch, filepath.Base(module.Path))
	if err := writeTarget(module.Source, unsigned, part.Target); err != nil {
		return release.Staged{}, err
	}
	signed, err := p.Sign(ctx, part.Platform, []release.Input{module})
	if err != nil {
		return release.Staged{}, err
	}
	return p.Archive(part, slices.Concat(files[:at], signed, files[at+1:]))
}

func writeTarget(path, whole, target string) error {
	data, err := os.ReadFile(whole)
	if err != nil {
		return err
	}
	file, err := binfile.Read(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	if err := gpucode.KeepTarget(data, file, target); err != nil {
		return err
	}
	return fsutil.WriteFile(path, data)
}

// archiveRuntimeTargets makes a runtime for each GPU target of the module, if some of its files serve other targets alone.
func (p Packer) archiveRuntimeTargets(module, whole bundles.Part, files []release.Input) ([]release.Staged, error) {
	var parts []release.Staged
	for _, target := range targetsToDivide(module) {
		own := base.Filter(files, func(file release.Input) bool {
			gpu := base.GfxTargetIn(file.Path)
			return gpu == "" || file.Role != bundles.RoleData || base.GfxRunsOn(target, gpu)
		})
		if len(own) == len(files) {
			continue
		}
		staged, err := p.Archive(forTarget(whole, target), own)
		if err != nil {
			return nil, err
		}
		parts = append(parts, staged)
	}
	return parts, nil
}

// withModuleAmong drops each runtime for one target that none of the modules is for.
func withModuleAmong(runtimes, modules []release.Staged) []release.Staged {
	return base.Filter(runtimes, func(runtime release.Staged) bool {
		isForIt := func(module release.Staged) bool { return module.Target == runtime.Target }
		return runtime.Target == "" || slices.ContainsFunc(modules, isForIt)
	})
}
