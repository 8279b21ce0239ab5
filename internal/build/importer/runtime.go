package importer

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// gather collects what the libraries import: from --sdk, then from their own folder, then from the locked packages.
func (im *importing) gather(
	ctx context.Context,
	users []library,
	provided, gpuTargets []string,
) (*collect.Runtime, error) {
	request := collect.Request{
		Platform:   im.bundle.Platform,
		Importer:   filepath.Base(users[0].Path),
		Provided:   provided,
		GPUTargets: gpuTargets,
	}
	for _, dir := range append(slices.Clone(im.request.SDK), im.request.Dir) {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		request.SDK = append(request.SDK, dir)
	}
	if len(im.request.SDK) > 0 {
		request.Distribution = collect.DistributionFolders(request.Platform)
	}
	for _, user := range users {
		for _, imported := range user.File.Imports {
			if !imported.Weak {
				request.Imports = append(request.Imports, imported.Name)
			}
		}
	}
	runtime, err := im.gatherWithLockedSets(ctx, request)
	if err != nil {
		return nil, err
	}
	for _, warning := range runtime.Warnings {
		im.Say("warning: %s", warning)
	}
	return runtime, nil
}

// gatherWithLockedSets fetches only the sets that a missing file calls for.
func (im *importing) gatherWithLockedSets(ctx context.Context, request collect.Request) (*collect.Runtime, error) {
	var chosen []toolchains.RuntimeSource
	for {
		runtime, err := collect.Gather(request)
		missing, ok := errors.AsType[*collect.MissingError](err)
		if !ok {
			return runtime, err
		}
		source, ok := toolchains.RuntimeSourceFor(request.Platform, missing.Names, chosen)
		// Files of the user's SDK must not meet those of another release of it.
		if !ok || len(im.request.SDK) > 0 && !source.OfCompiler {
			return nil, errors.Join(err, errors.New("--sdk names a folder to look in, and may be given more than once"))
		}
		chosen = append(chosen, source)
		for _, name := range source.Sets {
			set, lockErr := im.Lock.Set(im.Cache, name)
			if lockErr == nil {
				lockErr = set.Install(ctx, im.Packer.Progress)
			}
			if lockErr != nil {
				return nil, errors.Join(err, lockErr)
			}
			request.SDK = append(request.SDK, set.Prefix())
		}
	}
}
