package tools

import (
	"context"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/build/companion"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func (f *Finder) usualCompiler(ctx context.Context, platform matrix.Platform) (*toolchains.Compiler, error) {
	found, ok := f.compilers[platform]
	if !ok {
		found.compiler, found.err = f.findCompiler(ctx, platform)
		f.compilers[platform] = found
	}
	return found.compiler, found.err
}

func (f *Finder) findCompiler(ctx context.Context, platform matrix.Platform) (*toolchains.Compiler, error) {
	if f.system {
		return f.systemCompiler(ctx, platform)
	}
	compiler, lockErr := f.lock.Compiler(f.cache, platform)
	if lockErr == nil {
		lockErr = installable(compiler.Sets)
	}
	if lockErr == nil {
		return compiler, nil
	}
	compiler, err := f.ownCompiler(ctx, platform)
	if err != nil {
		return nil, fmt.Errorf("%w, and %w", lockErr, err)
	}
	f.say("%s: using this machine's own tools, as %v", platform, lockErr)
	return compiler, nil
}

// systemCompiler finds the machine's own. All SDKs that the configuration could use limit which MSVC that is, and not
// only the selected ones, so that one core serves every later build.
func (f *Finder) systemCompiler(ctx context.Context, platform matrix.Platform) (*toolchains.Compiler, error) {
	var limits []toolchains.MSVCLimit
	for _, backend := range matrix.Backends() {
		if len(f.config.Backends) > 0 && !slices.Contains(f.config.Backends, backend) {
			continue
		}
		needs, err := backends.Needs(platform, backend)
		if err != nil || !needs.MSVC {
			continue
		}
		if sdk, err := toolchains.SystemSDK(needs.SDK); err == nil {
			limits = append(limits, sdk.MSVCLimit)
		}
	}
	return toolchains.System(ctx, platform, f.machine.Platform, limits...)
}

// ownCompiler is the machine's own in a build that may download, so the lock adds what it lacks.
func (f *Finder) ownCompiler(ctx context.Context, platform matrix.Platform) (*toolchains.Compiler, error) {
	if found, ok := f.ownCompilers[platform]; ok {
		return found.compiler, found.err
	}
	compiler, err := f.systemCompiler(ctx, platform)
	if err != nil && compiler != nil && f.lock.AddCMake(f.cache, compiler) == nil {
		// Only CMake or Ninja was lacking.
		err = nil
	}
	if err == nil && compiler.ABI == toolchains.ABIApple {
		if _, noClient := toolchains.Client(); noClient != nil {
			f.say("warning: %s gets no OpenMP, as %v", platform, noClient)
		} else {
			err = f.lock.AddOpenMP(f.cache, compiler)
		}
	}
	f.ownCompilers[platform] = foundCompiler{compiler, err}
	return compiler, err
}

// Go returns the go command that compiles the chooser's companion.
func (f *Finder) Go(ctx context.Context) (*companion.Go, error) {
	return companion.FindGo(ctx, f.lock, f.cache, f.system)
}

// Ccache returns the path of a ccache, and prefers the locked one. With the machine's own tools it downloads nothing.
func (f *Finder) Ccache(ctx context.Context, progress *ui.Progress) (string, error) {
	set, err := f.lock.Set(f.cache, "ccache")
	if err != nil {
		return toolchains.SystemCcache(ctx)
	}
	if !set.Installed() && (f.system || set.Installable() != nil) {
		return toolchains.SystemCcache(ctx)
	}
	if err := set.Install(ctx, progress); err != nil {
		return "", err
	}
	return set.Program("ccache"), nil
}
