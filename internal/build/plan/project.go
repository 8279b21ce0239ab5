package plan

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

func (m jobMaker) projectJob(core *cmake.Spec, restsOn RestsOn) (*Job, error) {
	cfg := m.setup.Config
	openSSL, err := m.lockedOpenSSL(core)
	if err != nil {
		return nil, err
	}
	spec, err := m.setup.Project(core, m.history, openSSL)
	if err != nil {
		return nil, err
	}
	// A glob that matches nothing must not wait for the compile.
	if _, _, err := ProjectFiles(cfg, m.setup.Source); err != nil {
		return nil, err
	}
	dev := bundles.Part{Kind: bundles.KindDev, Platform: spec.Platform, Variant: string(bundles.KindProject)}
	return m.newJob(spec, ProjectCost(cfg, m.setup.Source), restsOn, Part{
		Part:    bundles.Part{Kind: bundles.KindProject, Platform: spec.Platform},
		Targets: cfg.Project.Targets(),
		Dev:     new(withID(dev)),
	})
}

// lockedOpenSSL returns nil if the project gets none.
func (m jobMaker) lockedOpenSSL(core *cmake.Spec) (*toolchains.Set, error) {
	if !m.setup.Config.Project.OpenSSL {
		return nil, nil
	}
	if !core.Compiler.Locked() || platforms.Of(core.Platform).GCC == "" {
		m.planner.Say("warning: %s/project gets no locked OpenSSL, which goes only with the locked gcc", core.Platform)
		return nil, nil
	}
	set, err := m.planner.Tools.Lock().Set(m.setup.Cache, "openssl-"+string(core.Platform))
	return &set, err
}

// ProjectFiles lists the source's files that the project ships as they are. Data may be named by its folder.
func ProjectFiles(cfg *config.Config, tree *source.Tree) (headers, data []string, err error) {
	find := func(key string, patterns []string, matches func(glob, name string) bool) ([]string, error) {
		var names []string
		for _, pattern := range patterns {
			glob := path.Clean(strings.ReplaceAll(pattern, `\`, "/"))
			matched := slices.DeleteFunc(tree.Files(), func(name string) bool { return !matches(glob, name) })
			if len(matched) == 0 {
				return nil, fault.Inputf("%s: project.%s has %q, which matches no file; write it relative to the top of "+
					"the source, and list it under include if git ignores it", cfg.Path, key, pattern)
			}
			names = append(names, matched...)
		}
		slices.Sort(names)
		return slices.Compact(names), nil
	}
	headers, headersErr := find("headers", cfg.Project.Headers, matchesGlob)
	data, dataErr := find("data", cfg.Project.Data, under)
	return headers, data, errors.Join(headersErr, dataErr)
}
