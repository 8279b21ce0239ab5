package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Finder finds tools, and remembers the compilers that it has found. It is for one goroutine.
type Finder struct {
	config  *config.Config
	machine Machine
	lock    *toolchains.Lock
	cache   string
	system  bool
	say     func(format string, args ...any)

	// compilers are the platforms' usual ones, and ownCompilers the machine's.
	compilers, ownCompilers map[matrix.Platform]foundCompiler
}

type foundCompiler struct {
	compiler *toolchains.Compiler
	err      error
}

// NewFinder returns a Finder whose locked tools lie in cacheDir. say may be given the same line many times.
func NewFinder(cfg *config.Config, machine Machine, cacheDir string, say func(string, ...any)) (*Finder, error) {
	toolchain := strings.ToLower(cmp.Or(cfg.Toolchain, "locked"))
	if toolchain != "locked" && toolchain != "system" {
		return nil, fault.Inputf("unknown toolchain %q; use \"locked\" or \"system\"", cfg.Toolchain)
	}
	lock, err := toolchains.LoadLock(LockPath(cfg))
	if err != nil {
		return nil, err
	}
	lock.Machine = machine.Platform
	return &Finder{
		config:       cfg,
		machine:      machine,
		lock:         lock,
		cache:        cacheDir,
		system:       toolchain == "system",
		say:          say,
		compilers:    map[matrix.Platform]foundCompiler{},
		ownCompilers: map[matrix.Platform]foundCompiler{},
	}, nil
}

// LockPath returns where a project's own lock file lies: beside its configuration.
func LockPath(cfg *config.Config) string {
	return filepath.Join(filepath.Dir(cfg.Path), toolchains.LockFile)
}

// Lock returns the built-in lock, overlaid with the project's.
func (f *Finder) Lock() *toolchains.Lock { return f.lock }

// System reports whether the machine's own tools were asked for.
func (f *Finder) System() bool { return f.system }

// Machine returns the machine that the tools run on.
func (f *Finder) Machine() Machine { return f.machine }

// For returns the tools for a backend, or why it cannot be built on this machine. It installs nothing.
func (f *Finder) For(ctx context.Context, platform matrix.Platform, backend matrix.Backend) (Tools, error) {
	needs, err := backends.Needs(platform, backend)
	if err != nil {
		return Tools{}, err
	}
	cross := platform != f.machine.Platform
	if needs.CrossWhenLocked && !prefersOwn(needs.SDK) {
		tools, err := f.lockedTools(platform, needs)
		if err == nil {
			return tools, nil
		}
		if cross {
			return Tools{}, fmt.Errorf("outside a %s machine only the locked toolchain builds it, and %w", platform, err)
		}
	}
	if needs.NativeOnly && cross {
		return Tools{}, fmt.Errorf(
			"its compiler runs only on a %s machine; build it there and join the releases with `ggmlpack merge`", platform,
		)
	}
	tools, err := f.bestTools(ctx, platform, needs)
	if err != nil {
		return Tools{}, err
	}
	if err := tools.Compiler.RefusedBy(needs.SDK.Name, tools.SDK); err != nil {
		return Tools{}, err
	}
	if cross {
		return tools, f.checkGenerator(ctx, backend, tools)
	}
	return tools, nil
}

// lockedTools returns tools that all come from the lock, or why there are none.
func (f *Finder) lockedTools(platform matrix.Platform, needs recipes.Needs) (Tools, error) {
	if f.system {
		return Tools{}, errors.New("the system's was asked for")
	}
	compiler, err := f.lock.Compiler(f.cache, platform)
	if err != nil {
		return Tools{}, err
	}
	sdk, err := f.lock.SDK(f.cache, needs.SDK)
	if err != nil {
		return Tools{}, err
	}
	if needs.Runtime.Name != "" {
		// The link's proof holds the files that it read, so the folder needs no identity of its own.
		runtime, err := toolchains.SystemSDK(needs.Runtime)
		if err != nil {
			return Tools{}, err
		}
		sdk.Dirs = append(sdk.Dirs, runtime.Dirs...)
	}
	tools := Tools{Compiler: compiler, SDK: sdk, Needs: needs}
	return tools, installable(tools.Sets())
}

// prefersOwn reports whether the user has named an SDK that is to be used in place of the locked one.
func prefersOwn(want recipes.SDK) bool { return want.VariableFirst && os.Getenv(want.Variable) != "" }

// bestTools takes the compiler and the SDK each from the lock where it can, and otherwise from the machine.
func (f *Finder) bestTools(ctx context.Context, platform matrix.Platform, needs recipes.Needs) (Tools, error) {
	compiler, err := f.usualCompiler(ctx, platform)
	if err != nil {
		return Tools{}, err
	}
	if needs.MSVC && compiler.ABI != toolchains.ABIMSVC {
		return Tools{}, fmt.Errorf("it needs MSVC; build it with --toolchain system where Visual Studio is installed, "+
			"and join that to the rest of %s with `ggmlpack merge`", platform)
	}
	sdk, err := f.findSDK(needs.SDK)
	if err != nil {
		return Tools{}, err
	}
	if compiler.LockedSDKsOnly && len(sdk.Found) > 0 {
		compiler, err = f.ownCompiler(ctx, platform)
		if err != nil {
			return Tools{}, fmt.Errorf("the lock lacks %s for %s machines, and this machine's own needs its own compiler: %w",
				needs.SDK.Name, f.machine.Platform, err)
		}
	}
	return Tools{Compiler: compiler, SDK: sdk, Needs: needs}, nil
}

func (f *Finder) findSDK(want recipes.SDK) (*toolchains.SDK, error) {
	if want.Name == "" {
		return &toolchains.SDK{}, nil
	}
	if f.system || len(want.Locked) == 0 || prefersOwn(want) {
		return toolchains.SystemSDK(want)
	}
	sdk, lockErr := f.lock.SDK(f.cache, want)
	if lockErr == nil {
		lockErr = installable(sdk.Sets)
	}
	if lockErr == nil {
		return sdk, nil
	}
	sdk, err := toolchains.SystemSDK(want)
	if err != nil {
		return nil, fmt.Errorf("%w, and %w", lockErr, err)
	}
	f.say("using %s in %s, as %v", want.Name, sdk.Dirs[0], lockErr)
	return sdk, nil
}

// checkGenerator fails if this machine cannot make the sources that another platform's module compiles.
func (f *Finder) checkGenerator(ctx context.Context, backend matrix.Backend, tools Tools) error {
	// A recipe that refuses the configuration says so when the module is planned.
	module, _ := backends.Recipe(backend).Module(tools.Target(nil))
	if !module.SharedGeneration {
		return nil
	}
	if _, err := f.For(ctx, f.machine.Platform, backend); err != nil {
		return fmt.Errorf("its sources are generated by a build of %s/%s, which fails here (%w); "+
			"build it on Linux and join the releases with `ggmlpack merge`", f.machine.Platform, backend, err)
	}
	return nil
}
