package packer

import (
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// stageProject makes three parts: the libraries with data and licences, the programs, and what a compiler needs.
func (s Stager) stageProject(c Compiled, built contents, dev []release.Input) (Staged, error) {
	tree := s.Plan.Source
	forPrograms := func(file release.Input) bool { return slices.Contains(c.Output.ForPrograms, path.Base(file.Path)) }
	libraries := contents{part: built.part}
	programs := contents{part: built.part}
	programs.part.Variant = bundles.Programs
	programs.part.Components = nil
	for _, file := range built.files {
		if forPrograms(file) {
			programs.files = append(programs.files, file)
		} else {
			libraries.files = append(libraries.files, file)
		}
	}

	dev, err := withMSVCImportLibraries(slices.DeleteFunc(dev, forPrograms), libraries.files)
	if err != nil {
		return Staged{}, err
	}
	headers, data, err := plan.ProjectFiles(s.Packer.Config, tree)
	if err != nil {
		return Staged{}, err
	}
	for _, name := range headers {
		dev = append(dev, harvest.SourceFile(tree, name, "include/", bundles.RoleDev))
	}
	packages := harvest.ProjectDevFiles(built.part.Platform, c.Output, libraries.files, s.Plan.Head.Project.Version)
	devPart := *c.Part.Dev
	devPart.ABI = built.part.ABI

	for _, name := range data {
		folder, _ := path.Split(name)
		libraries.files = append(libraries.files, harvest.SourceFile(tree, name, folder, bundles.RoleData))
	}
	set, entry, err := s.projectNotices(c)
	if err != nil {
		return Staged{}, err
	}

	all := []contents{libraries.with(set)}
	if len(programs.files) > 0 {
		all = append(all, programs)
	}
	all = append(all, contents{devPart, slices.Concat(packages, dev)})
	parts, err := s.archive(c.Spec, all...)
	return Staged{Parts: parts, Notices: entry}, err
}
