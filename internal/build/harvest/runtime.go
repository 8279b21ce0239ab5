package harvest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Runtime finds the vendor libraries of one module in its SDK.
type Runtime struct {
	Spec *cmake.Spec
	// Core is the platform's compiled core.
	Core     *Output
	Progress *ui.Progress
}

// ForcedImports are the vendor libraries that a module must import, because their own users would not find them.
type ForcedImports struct {
	Paths []string
	// Text names them alike on every machine.
	Text string
}

// Request asks for what a module with these imports needs beyond the core and the files besides.
func (r Runtime) Request(imports []string, besides ...File) collect.Request {
	spec := r.Spec
	request := collect.Request{
		Platform: spec.Platform,
		SDK:      slices.Concat(spec.SDK.Dirs, spec.Compiler.RuntimeDirs),
		Importer: libnames.Module(spec.Platform, "ggml-"+spec.Family),
		Imports:  imports,
	}
	if only := spec.Module.RuntimeFolders; only != nil {
		request.SDK = slices.Concat(only, spec.Compiler.RuntimeDirs)
	}
	if len(spec.SDK.Found) > 0 {
		request.Distribution = collect.DistributionFolders(spec.Platform)
	}
	for _, file := range slices.Concat(r.Core.Files, besides) {
		request.Provided = append(request.Provided, file.Path)
	}
	for _, component := range r.Core.Components {
		request.ProvidedTerms += " " + component.License
	}
	return request
}

// Gather installs the SDK if it is a locked one, and finds what the request asks for.
func (r Runtime) Gather(ctx context.Context, request collect.Request) (*collect.Runtime, error) {
	if err := tools.Install(ctx, r.Spec.SDK.Sets, r.Progress); err != nil {
		return nil, err
	}
	return collect.Gather(request)
}

// ForcedImports looks for them in the runtime that the recipe declares. The SDK's files and our vendor tables decide
// them, so a plan cannot know them. The answer for a locked SDK is kept in parts.
func (r Runtime) ForcedImports(ctx context.Context, parts cache.Parts) (ForcedImports, error) {
	spec := r.Spec
	request := r.Request(spec.Module.Runtime)
	if targets := spec.Options[spec.Module.TargetsOption]; targets != "" {
		request.GPUTargets = strings.Split(targets, ";")
	}
	find := func(string) ([]string, error) {
		found, err := r.Gather(ctx, request)
		if err != nil {
			return nil, err
		}
		return found.Unreachable, nil
	}
	var paths []string
	var err error
	if spec.SDK.AllLocked() {
		inputs := cache.Inputs{"forced imports of": fmt.Sprint(request), "ggmlpack": cache.SelfHash()}
		paths, _, err = cache.Remember(parts, inputs, find)
	} else {
		paths, err = find("")
	}
	return ForcedImports{Paths: paths, Text: spec.Portable(strings.Join(paths, "\n"))}, err
}
