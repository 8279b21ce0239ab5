package nuget

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// group is what one name stands for: the CPU backend, another backend's module, or its vendor runtime.
// It becomes one package, or one that depends on several parts.
type group struct {
	id      string
	summary string
	// backend is the id of the backend's package, which a runtime shares with its module. A second core has none.
	backend string
	runtime bool
	// hasTask is set on the CPU's group, which every backend needs. If there is none, it is set on each backend's.
	hasTask bool
	needs   []string
	parts   []bundles.Part
	files   []*payload
	// library is set in the CPU's group of a release with the chooser, and is libggml's name for DllImport.
	library string
}

// payload is one file that the build copies.
type payload struct {
	pkgfile.File
	platform matrix.Platform
	// aliases are further names under which the file is copied.
	aliases []string
	// folder takes the file when one of the packages in collisions is referenced too.
	folder     string
	collisions []string
	// core is set on the files of a second core, and backend on those of a module's part where there is such a core.
	core    string
	backend bool
}

// groupsOf returns the groups with each after those it needs.
func groupsOf(index *bundles.Index, prefix string) ([]*group, error) {
	idOf := func(b bundles.Bundle) string {
		return strings.TrimSuffix(prefix+".Backend."+pascal(string(b.Backend))+"."+pascal(b.Variant), ".")
	}
	cpuID := idOf(bundles.Bundle{Backend: matrix.CPU})
	groups := groupList{{id: cpuID, backend: cpuID, summary: "the core libraries and every CPU level"}}
	modular := *index
	modular.Bundles = slices.DeleteFunc(slices.Clone(index.Bundles), bundles.Bundle.IsLinked)
	index = &modular
	cores := map[string]*group{"": groups[0]}
	for _, part := range index.Parts {
		if part.Core != "" {
			id := idOf(bundles.Bundle{Backend: matrix.CPU, Variant: part.Core})
			cores[part.Core] = groups.find(&group{
				id:      id,
				needs:   []string{cpuID},
				summary: "the core libraries and CPU levels for the backends that MSVC built",
			})
		}
	}
	fixed, err := choosersOf(index)
	if err != nil {
		return nil, err
	}
	for _, bundle := range index.Bundles {
		id := idOf(bundle)
		collisions, err := collisionsOf(index, bundle, idOf)
		if err != nil {
			return nil, err
		}
		for _, part := range index.PartsOf(bundle) {
			place := payload{
				folder:     part.Folder,
				collisions: collisions,
				backend:    part.Kind == bundles.KindBackend && hasSecondCore(index, part.Platform),
			}
			if dir, ok := fixed.folderOf(bundle, part); ok {
				place.Path = dir
				place.collisions = nil
			}
			switch part.Kind {
			case bundles.KindCore, bundles.KindLevel, bundles.KindProject, bundles.KindDev:
				cores[part.Core].add(part, payload{})
			case bundles.KindRuntime:
				groups.find(runtimeGroup(id, bundle.Backend)).add(part, place)
			case bundles.KindBackend:
				summary := fmt.Sprintf("the %s backend", bundle.Backend)
				module := groups.find(&group{id: id, backend: id, needs: []string{cpuID}, summary: summary})
				module.add(part, place)
				if module != cores[part.Core] && !slices.Contains(module.needs, cores[part.Core].id) {
					module.needs = append(module.needs, cores[part.Core].id)
				}
			}
		}
	}
	return groups.ordered(), fixed.addIndexes(cores)
}

func hasSecondCore(index *bundles.Index, platform matrix.Platform) bool {
	return slices.ContainsFunc(index.Parts, func(p bundles.Part) bool { return p.Platform == platform && p.Core != "" })
}

func runtimeGroup(backendID string, backend matrix.Backend) *group {
	return &group{
		id:      backendID + ".Deps",
		backend: backendID,
		runtime: true,
		summary: fmt.Sprintf("the vendor runtime of the %s backend", backend),
	}
}

type groupList []*group

// find returns the group with wanted's id, which is wanted itself if there was none.
func (l *groupList) find(wanted *group) *group {
	if i := slices.IndexFunc(*l, func(g *group) bool { return g.id == wanted.id }); i >= 0 {
		return (*l)[i]
	}
	*l = append(*l, wanted)
	return wanted
}

// placeTask says which packages carry the build task. A release of only self-contained backends has no CPU package.
func (l *groupList) placeTask() {
	cpu := (*l)[0]
	if len(cpu.parts) > 0 {
		cpu.hasTask = true
		return
	}
	*l = (*l)[1:]
	for _, g := range *l {
		g.hasTask = true
		g.needs = slices.DeleteFunc(g.needs, func(id string) bool { return id == cpu.id })
	}
}

// ordered makes each backend need its runtime, and returns each group after those it needs.
func (l *groupList) ordered() []*group {
	l.placeTask()
	for _, g := range *l {
		if g.runtime {
			module := l.find(&group{id: g.backend})
			module.needs = append(module.needs, g.id)
		}
	}
	var independent, dependent []*group
	for _, g := range *l {
		if len(g.needs) == 0 {
			independent = append(independent, g)
		} else {
			dependent = append(dependent, g)
		}
	}
	return append(independent, dependent...)
}

// collisionsOf names the packages whose files collide with the bundle's, as those of cuda12 and cuda13 do.
func collisionsOf(index *bundles.Index, bundle bundles.Bundle, idOf func(bundles.Bundle) string) ([]string, error) {
	var collisions []string
	for _, other := range index.Bundles {
		if other.Platform != bundle.Platform || !other.ABI.Equal(bundle.ABI) {
			continue
		}
		layout, err := unpack.NewLayout(index, []bundles.Bundle{bundle, other}, nil)
		if err != nil {
			return nil, err
		}
		inSubfolder := func(p bundles.Part) bool { return layout.Path(p, bundles.File{}) != "" }
		if slices.ContainsFunc(index.PartsOf(bundle), inSubfolder) {
			collisions = append(collisions, idOf(other))
		}
	}
	return collisions, nil
}

// add takes the part's files. Each starts as a copy of place, whose path is the folder to put them in.
func (g *group) add(part bundles.Part, place payload) {
	if slices.ContainsFunc(g.parts, func(p bundles.Part) bool { return p.ID == part.ID }) {
		return
	}
	g.parts = append(g.parts, part)
	inFolder := func(file bundles.File) string { return path.Join(place.Path, file.Path) }
	find := func(name string) (pkgfile.File, bool) {
		if found := g.file(part.Platform, name); found != nil {
			return found.File, true
		}
		return pkgfile.File{}, false
	}
	for file := range pkgfile.WithoutLinks(part, inFolder, find) {
		switch {
		case file.CopyOf != "":
			// The build makes the copy, so the package holds the bytes once.
			target := g.file(part.Platform, file.CopyOf)
			target.aliases = append(target.aliases, file.Path)
		case file.Data != nil:
			g.files = append(g.files, &payload{File: file, platform: part.Platform})
		default:
			next := place
			next.File = file
			next.platform = part.Platform
			next.core = part.Core
			g.files = append(g.files, &next)
		}
	}
}

func (g *group) file(platform matrix.Platform, name string) *payload {
	if i := slices.IndexFunc(g.files, func(f *payload) bool { return f.platform == platform && f.Path == name }); i >= 0 {
		return g.files[i]
	}
	return nil
}

// from returns the payload that takes its bytes from a file of the part, or nil.
func (g *group) from(part bundles.Part, source string) *payload {
	if i := slices.IndexFunc(g.files, func(f *payload) bool { return f.Part == part.ID && f.Source == source }); i >= 0 {
		return g.files[i]
	}
	return nil
}

func (g *group) platforms() []string {
	var names []string
	for _, part := range g.parts {
		names = append(names, string(part.Platform))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
