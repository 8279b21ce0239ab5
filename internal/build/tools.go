package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

type foundCompiler struct {
	compiler *toolchains.Compiler
	err      error
}

// toolsFor returns the tools for a backend, or why it cannot be built on this machine.
func (b *Builder) toolsFor(ctx context.Context, platform matrix.Platform, backend matrix.Backend) (cmake.Tools, error) {
	needs, err := backends.Needs(platform, backend)
	if err != nil {
		return cmake.Tools{}, err
	}
	if needs.CrossWhenLocked {
		tools, err := b.lockedTools(platform, needs)
		if err == nil {
			return tools, nil
		}
		if platform != b.machine.platform {
			return cmake.Tools{}, fmt.Errorf("outside a %s machine only the locked toolchain builds it, and %w",
				platform, err)
		}
	}
	if needs.NativeOnly && platform != b.machine.platform {
		return cmake.Tools{}, fmt.Errorf(
			"its compiler runs only on a %s machine; build it there and join the releases with `ggmlpack merge`", platform,
		)
	}
	found, ok := b.compilers[platform]
	if !ok {
		found.compiler, found.err = b.findCompiler(ctx, platform)
		b.compilers[platform] = found
	}
	if found.err != nil {
		return cmake.Tools{}, found.err
	}
	if needs.MSVC && found.compiler.ABI != toolchains.ABIMSVC {
		return cmake.Tools{}, fmt.Errorf(
			"it needs MSVC; build it with --toolchain system where Visual Studio is installed, and join that to the rest of %s with `ggmlpack merge`",
			platform,
		)
	}
	sdk, err := b.findSDK(needs.SDK)
	if err != nil {
		return cmake.Tools{}, err
	}
	if found.compiler.LockedSDKsOnly && len(sdk.Found) > 0 {
		if found.compiler, err = b.ownCompiler(ctx, platform); err != nil {
			return cmake.Tools{}, fmt.Errorf(
				"the lock lacks %s for %s machines, and this machine's own needs its own compiler: %w",
				needs.SDK.Name, b.machine.platform, err,
			)
		}
	}
	tools := cmake.Tools{Compiler: found.compiler, SDK: sdk, Needs: needs}
	return tools, cmp.Or(found.compiler.RefusedBy(needs.SDK.Name, sdk), b.cannotGenerate(ctx, backend, tools))
}

// lockedTools returns tools that all come from the lock, or why there are none.
func (b *Builder) lockedTools(platform matrix.Platform, needs recipes.Needs) (tools cmake.Tools, err error) {
	tools.Needs = needs
	if b.system {
		return tools, errors.New("the system's was asked for")
	}
	if tools.Compiler, err = b.lock.Compiler(b.cache, platform); err != nil {
		return tools, err
	}
	if tools.SDK, err = b.lock.SDK(b.cache, needs.SDK); err != nil {
		return tools, err
	}
	return tools, installable(tools.Sets())
}

func (b *Builder) findCompiler(ctx context.Context, platform matrix.Platform) (*toolchains.Compiler, error) {
	if b.system {
		return b.systemCompiler(ctx, platform)
	}
	compiler, err := b.lock.Compiler(b.cache, platform)
	if err == nil {
		if err = installable(compiler.Sets); err == nil {
			return compiler, nil
		}
	}
	compiler, systemErr := b.ownCompiler(ctx, platform)
	if systemErr != nil {
		return nil, fmt.Errorf("%w, and %w", err, systemErr)
	}
	b.sayOnce("%s: using this machine's own tools, as %v", platform, err)
	return compiler, nil
}

func (b *Builder) findSDK(want recipes.SDK) (*toolchains.SDK, error) {
	if want.Name == "" {
		return &toolchains.SDK{}, nil
	}
	if b.system || len(want.Locked) == 0 {
		return toolchains.SystemSDK(want)
	}
	sdk, err := b.lock.SDK(b.cache, want)
	if err == nil {
		if err = installable(sdk.Sets); err == nil {
			return sdk, nil
		}
	}
	sdk, systemErr := toolchains.SystemSDK(want)
	if systemErr != nil {
		return nil, fmt.Errorf("%w, and %w", err, systemErr)
	}
	b.sayOnce("using %s in %s, as %v", want.Name, sdk.Dirs[0], err)
	return sdk, nil
}

func installable(sets []toolchains.Set) error {
	for _, set := range sets {
		if err := set.Installable(); err != nil {
			return err
		}
	}
	return nil
}
