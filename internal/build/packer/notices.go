package packer

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/notices"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
)

// NoticesInputs key the notices of the part with this key. They are apart from it, so that a change to how notices are
// gathered compiles nothing.
func NoticesInputs(part cache.Key) cache.Inputs {
	return cache.Inputs{"notices of": string(part), "ggmlpack": cache.SelfHash()}
}

func (c contents) with(set *notices.Set) contents {
	c.files = slices.Concat(c.files, set.Inputs())
	c.part.Components = slices.Concat(c.part.Components, set.Components)
	return c
}

// withNotices adds the notices of all the code that was compiled into a core or a module.
func (s Stager) withNotices(ctx context.Context, c Compiled, own contents) (contents, *cache.Entry, error) {
	set, entry, err := s.noticesOf(ctx, c)
	if err != nil {
		return contents{}, nil, fmt.Errorf("gathering the licence notices: %w", err)
	}
	if len(set.Lacking) > 0 {
		s.Say("warning: %s: no text of %s came with the tools; add it to the bundle before you publish, "+
			"or build with the locked toolchain", c.Spec.Name, strings.Join(set.Lacking, " or "))
	}
	return own.with(set), entry, nil
}

// noticesOf returns no entry for notices that rest on this machine's files, so that no other machine is given them.
func (s Stager) noticesOf(ctx context.Context, c Compiled) (*notices.Set, *cache.Entry, error) {
	gather := func(string) (*notices.Set, error) { return s.gatherNotices(ctx, c) }
	if c.Spec.WholeLocked() {
		return cache.Remember(s.Packer.Parts, NoticesInputs(c.Key), gather)
	}
	inputs := NoticesInputs(c.Key)
	for _, file := range licenses.OnMachine(c.Spec.SDK.Dirs) {
		// One that cannot be read is not shipped either.
		inputs[file], _, _ = fsutil.HashFile(file)
	}
	set, _, err := cache.Remember(s.Packer.Parts, inputs, gather)
	return set, nil, err
}

func (s Stager) gatherNotices(ctx context.Context, c Compiled) (*notices.Set, error) {
	spec := c.Spec
	if err := tools.Install(ctx, spec.Sets(), s.Packer.Progress); err != nil {
		return nil, err
	}
	var texts []string
	for _, packages := range spec.Sets() {
		texts = append(texts, packages.LicenseFiles()...)
	}
	var set *notices.Set
	var toolsErr error
	if c.Part.Kind == bundles.KindCore {
		// The compiler's runtimes are in every module too, but each bundle has the core.
		set = notices.New("licenses")
		toolsErr = set.AddCompiler(spec.Compiler)
	} else {
		set = notices.New("licenses/ggml-" + spec.Family)
		toolsErr = set.AddSDK(spec.SDK, spec.Platform)
	}
	if headers := spec.Module.Headers; headers != nil {
		toolsErr = errors.Join(toolsErr, set.AddHeaders(headers.SDK.Name, spec.Headers))
	}
	sourceErr := set.AddSource(spec.Source, ownSources(spec), spec.Options)
	set.AddTerms(c.Output.Components, texts, licenses.OnMachine(spec.SDK.Dirs))
	return set, errors.Join(toolsErr, sourceErr)
}

// projectNotices returns the licences of a project and of what it vendors.
func (s Stager) projectNotices(c Compiled) (*notices.Set, *cache.Entry, error) {
	return cache.Remember(s.Packer.Parts, NoticesInputs(c.Key), func(string) (*notices.Set, error) {
		set := notices.New("licenses/project")
		return set, set.AddProject(c.Spec.Source, c.Output.Sources)
	})
}

// ownSources lists the files of a module's own folders. The core's are those that lie directly in ggml's src.
func ownSources(spec *cmake.Spec) []string {
	src := path.Join(spec.Source.GGMLDir, "src")
	own := plan.OwnFolders(spec)
	return slices.DeleteFunc(spec.Source.Files(), func(name string) bool {
		if spec.Family == "" {
			return path.Dir(name) != src
		}
		return !slices.ContainsFunc(own, func(dir string) bool { return strings.HasPrefix(name, path.Join(src, dir)+"/") })
	})
}
