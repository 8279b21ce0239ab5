package build

import (
	"context"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// tools is all that builds one backend for one platform. Finding it installs nothing.
type tools struct {
	compiler *toolchains.Compiler
	sdk      *toolchains.SDK
	needs    recipes.Needs
}

func (t tools) sets() []toolchains.Set { return slices.Concat(t.compiler.Sets, t.sdk.Sets) }

// wholeLocked reports whether nothing of the machine's own goes into the build.
func (t tools) wholeLocked() bool { return t.compiler.Locked() && len(t.sdk.Found) == 0 }

type foundCompiler struct {
	compiler *toolchains.Compiler
	err      error
}

// toolsFor returns the tools for a backend, or why it cannot be built on this machine.
func (b *Builder) toolsFor(ctx context.Context, platform matrix.Platform, backend matrix.Backend) (tools, error) {
	needs, err := needsOf(platform, backend)
	if err != nil {
		return tools{}, err
	}
	if needs.NativeOnly && platform != b.machine.platform {
		return tools{}, fmt.Errorf("its compiler runs only on a %s machine; build it there and join the releases with `ggmlpack merge`", platform)
	}
	found, ok := b.compilers[platform]
	if !ok {
		found.compiler, found.err = b.findCompiler(ctx, platform)
		b.compilers[platform] = found
	}
	if found.err != nil {
		return tools{}, found.err
	}
	if needs.MSVC && found.compiler.ABI != toolchains.ABIMSVC {
		return tools{}, fmt.Errorf("it needs MSVC, which must then build all of %s; use --toolchain system in Visual Studio's presence", platform)
	}
	sdk, err := b.findSDK(needs.SDK)
	return tools{compiler: found.compiler, sdk: sdk, needs: needs}, err
}

func (b *Builder) findCompiler(ctx context.Context, platform matrix.Platform) (*toolchains.Compiler, error) {
	if b.system {
		return toolchains.System(ctx, platform, b.machine.platform)
	}
	compiler, err := b.lock.Compiler(b.cache, platform)
	if err == nil {
		if err = installable(compiler.Sets); err == nil {
			return compiler, nil
		}
	}
	compiler, systemErr := toolchains.System(ctx, platform, b.machine.platform)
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
