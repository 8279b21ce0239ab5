// Package cmake is one CMake build tree: its options, the code that it adds to ggml's project, its commands and its output.
package cmake

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Tools is all that builds one backend for one platform.
type Tools struct {
	Compiler *toolchains.Compiler
	SDK      *toolchains.SDK
	Needs    recipes.Needs
}

// Sets are the locked package sets among the tools.
func (t Tools) Sets() []toolchains.Set {
	return slices.Concat(t.Compiler.Sets, t.Compiler.ExtraSets, t.SDK.Sets)
}

// WholeLocked reports whether nothing of the machine's own goes into the build.
func (t Tools) WholeLocked() bool { return t.Compiler.Locked() && len(t.SDK.Found) == 0 }

// Tree is one build tree. [Tree.Inputs] gives it its folder.
type Tree struct {
	Name     string
	Platform matrix.Platform
	Tools
	Module  recipes.Module
	Options map[string]string
	Naming  Naming
	// Family is the backend's folder under ggml's src, less "ggml-". The core has none.
	Family string
	// Core is the platform's compiled core, against which the tree links.
	Core *Output
	// ForcedImports are the vendor libraries that the module must import because their own users would not find them.
	ForcedImports []string
	// Network is nil where the machine's own tools build, which may download.
	Network *Network
	// Generator makes the sources that this tree shares with other platforms.
	Generator *Tree
	// IsProject is set on the tree for the project's own libraries and programs.
	IsProject bool
	Dir       string

	source      *source.Tree
	config      *config.Config
	cache       string
	isGenerator bool
	logStarted  bool
	// keyedDir is the folder that earlier releases gave the tree. Keys still name it, and it is used while it exists.
	keyedDir string
	// commit is stamped into the core alone, so that a new commit leaves the modules cached.
	commit string
	// hooked names the CMake targets that eachTarget adjusts, and lastly is code that runs after that.
	hooked, eachTarget, lastly string
}

// ForModule returns the tree for a backend's module, or for the CPU's levels.
func ForModule(
	cfg *config.Config,
	src *source.Tree,
	tools Tools,
	backend matrix.Backend,
	module recipes.Module,
) (t *Tree, err error) {
	platform := tools.Compiler.Platform
	t = &Tree{
		Name: string(
			platform,
		) + "/" + string(
			backend,
		),
		Platform: platform,
		Tools:    tools,
		Module:   module,
		Family:   backend.Family(),
		Naming: namingOf(cfg,
			src),
		source:     src,
		config:     cfg,
		hooked:     "${GGML_AVAILABLE_BACKENDS}",
		eachTarget: gatherOutputsOf(src),
	}
	if cfg.Linked && (platform.OS() == "linux" || platform.OS() == "android") {
		t.eachTarget += nameModule(t.Family)
	}
	if t.Options, err = t.layerOptions(module.Options, backend); err != nil {
		return nil, err
	}
	if own := cfg.Project.Switches[backend]; own != "" {
		t.Options[own] = "ON"
	}
	return t, nil
}

// ForCore returns the tree that builds ggml and ggml-base with the CPU backend's settings, and no backend at all.
func ForCore(cpu *Tree) *Tree {
	core := cpu.sibling("core")
	core.commit = cpu.source.Commit
	core.hooked = "ggml-base ggml"
	core.eachTarget = gatherOutputsOf(cpu.source)
	if core.Naming.prefix != "" {
		core.eachTarget += fmt.Sprintf(privateName, core.Naming.prefix)
	}
	core.Module.Degraded = cpu.Module.Degraded
	// The CPU's tree has already accepted these options.
	core.Options, _ = core.layerOptions(nil, matrix.CPU)
	return core
}

// UseGenerator makes g, a tree of the same backend for this machine, generate t's sources.
func (t *Tree) UseGenerator(g *Tree) {
	t.Generator = g
	g.isGenerator = true
	g.Name = path.Base(g.Name) + "/generated"
}

// sibling returns a tree that is configured as t is, without its module.
func (t *Tree) sibling(name string) *Tree {
	return &Tree{
		Name: string(t.Platform) + "/" + name, Platform: t.Platform, Tools: t.Tools, Options: maps.Clone(t.Options),
		Naming: t.Naming, source: t.source, config: t.config, hooked: t.hooked, eachTarget: t.eachTarget,
	}
}

func gatherOutputsOf(src *source.Tree) string {
	if src.GGMLDir == "." {
		return ""
	}
	return gatherOutputs
}
