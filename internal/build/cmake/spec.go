// Package cmake describes CMake build trees and runs them. A [Spec] is the description, and a [Workdir] builds it.
package cmake

import (
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Setup is what all the trees of one build have in common. Its methods make their specs.
type Setup struct {
	Config *config.Config
	Source *source.Tree
	// Cache holds the toolchains and the trees' folders.
	Cache     string
	Launchers launch.Table
}

// Spec is all that decides one build tree: its options, the code that it adds to ggml's project, and its commands.
// It is never changed once made.
type Spec struct {
	Name     string
	Platform matrix.Platform
	tools.Tools
	Config *config.Config
	Source *source.Tree

	// Family is the backend's folder under ggml's src, less "ggml-". Only a module and its generator have one.
	Family  string
	Module  recipes.Module
	Options map[string]string
	Naming  Naming
	// LinksCore is set when the tree links to the platform's compiled core, in place of a copy of its own.
	LinksCore bool
	// Generator, if set, makes the sources that this tree shares with other platforms.
	Generator *Spec

	Folder    Folder
	Launchers launch.Chain
	// Inputs are all that decides the tree's output, apart from the source and the launchers.
	Inputs cache.Inputs

	cache string
	// keyedFolder is how keys spell Folder.
	keyedFolder Folder
	hook        string
	variables   map[string]string
	env         map[string]string
	// stub is nil unless the module links to one.
	stub *stub
	// generatorTarget is set in a generator, which builds nothing else.
	generatorTarget string
	// answersGit is set where the build may ask git about the project.
	answersGit bool
}

// Module returns the spec for a backend's module, or for the CPU's levels. generator may be nil.
func (s Setup) Module(t tools.Tools, backend matrix.Backend, module recipes.Module, generator *Spec) (*Spec, error) {
	d, err := s.moduleDraft(t, backend, module)
	if err != nil {
		return nil, err
	}
	d.LinksCore = true
	d.Generator = generator
	return d.finish(), nil
}

// Generator returns the spec that only generates a module's sources. The tools must be for this machine.
func (s Setup) Generator(t tools.Tools, backend matrix.Backend, module recipes.Module) (*Spec, error) {
	d, err := s.moduleDraft(t, backend, module)
	if err != nil {
		return nil, err
	}
	d.Name = string(backend) + "/generated"
	// This is CMake's phony target for all that must exist before the module's first object is compiled.
	d.generatorTarget = "cmake_object_order_depends_target_ggml-" + d.Family
	return d.finish(), nil
}

// Core returns the spec that builds ggml and ggml-base with the CPU backend's settings, and no backend at all.
func (s Setup) Core(cpu *Spec) (*Spec, error) {
	d, err := s.coreDraft(cpu.Tools, "core")
	if err != nil {
		return nil, err
	}
	d.commit = s.Source.Commit
	d.Module.Degraded = cpu.Module.Degraded
	return d.finish(), nil
}

// Portable takes the cache's own place out of text, so that two machines agree on a key.
func (s *Spec) Portable(text string) string {
	return strings.NewReplacer(s.cache, "$CACHE", genexText(s.cache), "$CACHE").Replace(text)
}
