package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// gatherFor is [importing.gather] for the libraries that hold a backend. It takes data only for their GPU targets.
func (im *importing) gatherFor(ctx context.Context, users []library, provided []string) (*collect.Runtime, error) {
	var paths []string
	for _, l := range users {
		paths = append(paths, l.Path)
	}
	required, err := needs.Of(im.bundle.Platform, paths)
	if err != nil {
		return nil, err
	}
	return im.gather(ctx, users, provided, collect.GPUTargetsOf(bundles.Part{Requires: required}))
}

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
	request.SDK = append(slices.Clone(im.input.sdk), im.input.dir)
	if len(im.input.sdk) > 0 {
		request.Distribution = collect.DistributionFolders(request.Platform)
	}
	for _, user := range users {
		request.Calls = append(request.Calls, user.File.Undefined...)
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
		if name := partlyIn(im.input.sdk, request.Platform, missing.Names); name != "" {
			return nil, errors.Join(err,
				fmt.Errorf("--sdk holds only a part of %s, and the rest must be of the same release; add it there", name))
		}
		source, ok := toolchains.RuntimeSourceFor(
			request.Platform,
			withReleaseNames(im.folder, im.bundle.Platform, missing.Names),
			chosen,
		)
		if !ok {
			return nil, errors.Join(
				err,
				errors.New("--sdk names a folder or a package to look in, and may be given more than once"),
			)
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

// withReleaseNames adds to the missing libraries what the build imports from the same vendors. A name such as dnnl.dll
// does not tell which release of oneAPI to fetch, but the sycl7.dll beside it does.
func withReleaseNames(build *folder, platform matrix.Platform, missing []string) []string {
	var families []string
	for _, name := range missing {
		if backend, locked := vendors.GatheredBy(platform, name); locked {
			families = append(families, backend.Family())
		}
	}
	names := slices.Clone(missing)
	for _, l := range build.Libraries() {
		for _, name := range l.File.ImportNames() {
			if backend, _ := vendors.GatheredBy(platform, name); slices.Contains(families, backend.Family()) {
				names = append(names, name)
			}
		}
	}
	return names
}

// partlyIn names a vendor's package that has one of the missing libraries and also one in the folders, or returns "".
// The locked packages may add a whole package to the user's, but cuBLAS does not work with another release's cuBLASLt.
func partlyIn(folders []string, platform matrix.Platform, missing []string) (name string) {
	var lacking []string
	for _, library := range missing {
		if backend, _ := vendors.GatheredBy(platform, library); backend != "" {
			p, _ := vendors.PackageOf(library)
			lacking = append(lacking, p.Name)
		}
	}
	if len(lacking) == 0 {
		return ""
	}
	for _, dir := range folders {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(file string, _ fs.DirEntry, _ error) error {
			if p, known := vendors.PackageOf(path.Base(file)); known && slices.Contains(lacking, p.Name) {
				name = p.Name
				return fs.SkipAll
			}
			return nil
		})
	}
	return name
}
