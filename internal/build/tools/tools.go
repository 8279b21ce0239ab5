// Package tools decides which compiler and SDK build a backend on this machine: the lock's, or the machine's own.
package tools

import (
	"context"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Tools is all that builds one backend for one platform.
type Tools struct {
	Compiler *toolchains.Compiler
	SDK      *toolchains.SDK
	Needs    recipes.Needs
	// Headers is empty unless the module has [recipes.Module.Headers].
	Headers toolchains.SDK
}

// Sets are the locked package sets among the tools.
func (t Tools) Sets() []toolchains.Set {
	return slices.Concat(t.Compiler.Sets, t.Compiler.ExtraSets, t.SDK.Sets, t.Headers.Sets)
}

// WholeLocked reports whether nothing of the machine's own goes into the build.
func (t Tools) WholeLocked() bool { return t.Compiler.Locked() && len(t.SDK.Found) == 0 }

// Target describes the tools to a recipe. With no GPU targets, the recipe chooses them.
func (t Tools) Target(gpuTargets []string) recipes.Target {
	cxx := t.Compiler.CXX
	return recipes.Target{
		Platform:   t.Compiler.Platform,
		Locked:     len(t.SDK.Sets) > 0,
		SDK:        t.SDK.Dirs,
		Found:      t.SDK.Found,
		CXX:        cxx[len(cxx)-1],
		GPUTargets: gpuTargets,
	}
}

// Install makes the sets usable.
func Install(ctx context.Context, sets []toolchains.Set, progress *ui.Progress) error {
	for _, set := range sets {
		if err := set.Install(ctx, progress); err != nil {
			return err
		}
	}
	return nil
}

func installable(sets []toolchains.Set) error {
	for _, set := range sets {
		if err := set.Installable(); err != nil {
			return err
		}
	}
	return nil
}
