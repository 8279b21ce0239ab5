package nuget

import (
	"fmt"
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release/llamasharp"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// llamaSharpGroups has the names of groupsOf, but its files go to the folders where LLamaSharp looks.
func llamaSharpGroups(index *bundles.Index, prefix string, progress *ui.Progress) ([]*group, error) {
	slots, err := llamasharp.Slots(index, progress.Printf)
	if err != nil {
		return nil, err
	}
	idOf := func(backend matrix.Backend) string { return prefix + ".Backend." + pascal(string(backend)) }
	cpuID := idOf(matrix.CPU)
	groups := groupList{{id: cpuID, backend: cpuID, summary: "LLamaSharp's CPU folders"}}
	for _, slot := range slots {
		backend := slot.Bundle.Backend
		id := idOf(slot.Bundle.Backend)
		for _, part := range index.PartsOf(slot.Bundle) {
			switch part.Kind {
			case bundles.KindDev:
			case bundles.KindRuntime:
				groups.find(runtimeGroup(id, backend)).addIn(slot.Dir, part)
			default:
				summary := fmt.Sprintf("LLamaSharp's %s folder", backend)
				groups.find(&group{id: id, backend: id, needs: []string{cpuID}, summary: summary}).addIn(slot.Dir, part)
			}
		}
	}
	return groups.ordered(), nil
}

// addIn has the part's files copied into dir. A package holds each once, however many folders get it.
func (g *group) addIn(dir string, part bundles.Part) {
	if !slices.ContainsFunc(g.parts, func(p bundles.Part) bool { return p.ID == part.ID }) {
		g.parts = append(g.parts, part)
	}
	for _, file := range part.Files {
		source := file.Path
		file.Path = path.Join(dir, source)
		if file.Role == bundles.RoleDev || g.copies(part.Platform, file.Path) {
			continue
		}
		if held := g.from(part, source); held != nil {
			held.aliases = append(held.aliases, file.Path)
		} else {
			held := pkgfile.File{File: file, Part: part.ID, Source: source}
			g.files = append(g.files, &payload{File: held, platform: part.Platform})
		}
	}
}

func (g *group) copies(platform matrix.Platform, name string) bool {
	return slices.ContainsFunc(g.files, func(f *payload) bool {
		return f.platform == platform && (f.Path == name || slices.Contains(f.aliases, name))
	})
}
