package build

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/projects"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

func (b *Builder) projectJob(p *plan, core *cmake.Tree) (*job, error) {
	t, err := cmake.ForProject(core, p.history)
	if err != nil {
		return nil, err
	}
	t.Needs.Cost = projects.Cost(p.tree, len(b.config.Project.Programs) > 0)
	if b.config.Project.OpenSSL && t.Compiler.Locked() && platforms.Of(t.Platform).GCC != "" {
		set, err := b.lock.Set(b.cache, "openssl-"+string(t.Platform))
		if err != nil {
			return nil, err
		}
		t.UseOpenSSL(set)
	} else if b.config.Project.OpenSSL {
		b.sayOnce("warning: %s gets no locked OpenSSL, which goes only with the locked gcc", t.Name)
	}
	// A glob that matches nothing must not wait for the compile.
	_, headersErr := b.projectFiles(p.tree, "headers", b.config.Project.Headers)
	_, dataErr := b.projectFiles(p.tree, "data", b.config.Project.Data)
	part := bundles.Part{Kind: bundles.KindProject, Platform: t.Platform}
	j := newJob(t, nil, newPartBuild(part, b.config.Project.Targets()...))
	j.version = p.head.Project.Version
	return j, errors.Join(headersErr, dataErr)
}

// archiveProject makes three parts: the libraries with data and licences, the programs, and what a compiler needs.
func (b *Builder) archiveProject(
	j *job,
	pb *partBuild,
	tree *source.Tree,
	part bundles.Part,
	own, dev []release.Input,
) error {
	var libraries, programs []release.Input
	for _, input := range own {
		if slices.Contains(pb.output.ForPrograms, path.Base(input.Path)) {
			programs = append(programs, input)
		} else {
			libraries = append(libraries, input)
		}
	}
	dev = slices.DeleteFunc(
		dev,
		func(input release.Input) bool { return slices.Contains(pb.output.ForPrograms, input.Path) },
	)
	dev, err := withMSVCImportLibraries(dev, libraries)
	data, dataErr := b.projectFiles(tree, "data", b.config.Project.Data)
	headers, headersErr := b.projectFiles(tree, "headers", b.config.Project.Headers)
	notices, noticesErr := b.projectNotices(pb, tree)
	if err := cmp.Or(err, dataErr, headersErr, noticesErr); err != nil {
		return err
	}
	for _, name := range data {
		libraries = append(libraries,
			cmake.SourceFile(tree, name, strings.TrimSuffix(name, path.Base(name)), bundles.RoleData))
	}
	for _, name := range headers {
		dev = append(dev, cmake.SourceFile(tree, name, "include/", bundles.RoleDev))
	}
	programsPart := part
	programsPart.Variant = bundles.Programs
	programsPart.Components = nil
	part.Components = slices.Concat(part.Components, notices.Components)
	err = b.stage(j, pb, part, slices.Concat(libraries, notices.Inputs()))
	if len(programs) > 0 {
		err = cmp.Or(err, b.stage(j, pb, programsPart, programs))
	}
	return cmp.Or(err,
		b.stage(j, pb, projectDev(part), slices.Concat(j.ProjectDevFiles(pb.output, libraries, j.version), dev)))
}

func projectDev(project bundles.Part) bundles.Part {
	return bundles.Part{
		Kind:     bundles.KindDev,
		Platform: project.Platform,
		Variant:  string(bundles.KindProject),
		ABI:      project.ABI,
	}
}

// projectFiles lists the files that the globs under a key of project match, or that lie in a folder that they match.
func (b *Builder) projectFiles(tree *source.Tree, key string, patterns []string) (names []string, err error) {
	for _, pattern := range patterns {
		glob := path.Clean(strings.ReplaceAll(pattern, `\`, "/"))
		matched := slices.DeleteFunc(tree.Files(), func(name string) bool {
			direct, _ := path.Match(glob, name)
			return !direct && (key == "headers" || !under(glob, name))
		})
		if len(matched) == 0 {
			return nil, fault.Inputf(
				"%s: project.%s has %q, which matches no file; write it relative to the top of the source, and list it under include if git ignores it",
				b.config.Path,
				key,
				pattern,
			)
		}
		names = append(names, matched...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}
