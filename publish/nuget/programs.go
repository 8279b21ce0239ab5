package nuget

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// withoutPrograms leaves out a project's programs and what only they import, such as OpenSSL, as an application that
// calls the project's libraries needs neither. A project that has only programs keeps them.
func withoutPrograms(index *bundles.Index) *bundles.Index {
	var programs []string
	hasLibraries := false
	for _, part := range index.Parts {
		switch {
		case part.Kind != bundles.KindProject:
		case part.Variant == bundles.Programs:
			programs = append(programs, part.ID)
		case slices.ContainsFunc(part.Files, func(f bundles.File) bool { return f.Role == bundles.RoleLibrary }):
			hasLibraries = true
		}
	}
	if !hasLibraries {
		return index
	}
	isProgram := func(id string) bool { return slices.Contains(programs, id) }
	view := *index
	view.Parts = slices.DeleteFunc(slices.Clone(index.Parts), func(p bundles.Part) bool { return isProgram(p.ID) })
	view.Bundles = slices.Clone(index.Bundles)
	for i, bundle := range view.Bundles {
		view.Bundles[i].Parts = slices.DeleteFunc(slices.Clone(bundle.Parts), isProgram)
	}
	return &view
}
