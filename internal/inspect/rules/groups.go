package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// groupsOf describes the binaries of each bundle, or of each folder outside a release.
func groupsOf(s subject) []Group {
	type key struct{ name, platform string }
	var order []key
	members := map[key][]loadedLibrary{}
	seen := map[*resolve.Library]bool{}
	for _, l := range s.loaded.all {
		l = s.loaded.first[l.File]
		if seen[l.Library] || l.file.Origin == inventory.Around && s.files.tree.Rooted {
			continue
		}
		seen[l.Library] = true
		keys := []key{{l.file.Folder(), platformName(s.files.systemOf(l.file), l.File)}}
		if listed, ok := s.files.listings[l.file.Path]; ok {
			keys = nil
			for _, name := range distinct(bundleNames(listed.bundles)) {
				keys = append(keys, key{name, string(listed.part.Platform)})
			}
		}
		for _, k := range keys {
			if members[k] == nil {
				order = append(order, k)
			}
			members[k] = append(members[k], l)
		}
	}
	var groups []Group
	for _, k := range order {
		groups = append(groups, group(s, k.name, k.platform, members[k]))
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return strings.Compare(a.Name, b.Name) })
	return groups
}

// filesByBundle returns the file lists that a diff compares. Files that no index lists are under "".
func (c *contents) filesByBundle() map[string][]bundles.File {
	paths := map[string][]bundles.File{}
	for _, file := range c.own {
		listed, ok := c.listings[file.Path]
		isIndex := slices.ContainsFunc(c.installations, func(in installation) bool {
			return file.Path == path.Join(in.folder, bundles.InstalledFile)
		})
		if !ok && !isIndex {
			paths[""] = append(paths[""], bundles.File{Path: file.Path, Size: file.Size, SHA256: file.SHA256})
		}
		for _, name := range distinct(bundleNames(listed.bundles)) {
			paths[name] = append(paths[name], listed.file)
		}
	}
	return paths
}

func group(s subject, name, platform string, loads []loadedLibrary) Group {
	group := Group{Name: name, Platform: platform}
	slices.SortFunc(loads, func(a, b loadedLibrary) int { return strings.Compare(a.file.Path, b.file.Path) })
	for _, l := range loads {
		binary := Binary{Path: l.file.Path}
		for _, need := range l.Needs {
			binary.Imports = append(binary.Imports, importOf(s, l, need))
		}
		for _, o := range s.loaded.openings[l.Library] {
			if o.path != "" {
				binary.Imports = append(binary.Imports,
					Import{Name: path.Base(o.path), From: s.files.sourceOf(o.path), Path: o.path, When: "run-time"})
			} else if o.Necessity != recipes.Spare {
				binary.Imports = append(binary.Imports, Import{Name: o.Names[0], From: fromNowhere, When: "run-time"})
			}
		}
		group.Binaries = append(group.Binaries, binary)
	}
	group.Requires = append(cpuRequirement(s, loads), needs.OfBinaries(loads[0].process.System, asBinaries(loads))...)
	return group
}

func asBinaries(loads []loadedLibrary) []needs.Binary {
	var binaries []needs.Binary
	for _, l := range loads {
		found := slices.DeleteFunc(l.File.ImportNames(), func(name string) bool { return !l.found(name) })
		binaries = append(binaries, needs.Binary{Name: l.file.Name(), File: l.File, Targets: l.file.Targets, Found: found})
	}
	return binaries
}

func (c *contents) sourceOf(name string) string {
	switch origin := c.tree.At(name).Origin; {
	case origin == inventory.Companion:
		return fromCompanion
	case origin == inventory.Around && c.tree.Rooted:
		return fromHost
	}
	return fromBundle
}

func importOf(s subject, l loadedLibrary, need resolve.Need) Import {
	imported := Import{Name: need.Name, From: fromNowhere}
	switch {
	case need.Host:
		imported.From = s.host.source(l.process.System, l.root, need.Name)
	case need.Library != nil:
		imported.From = s.files.sourceOf(need.Library.Binary.Path)
		imported.Path = need.Library.Binary.Path
	}
	switch {
	case need.Delayed:
		imported.When = "delayed"
	case need.Weak:
		imported.When = "weak"
	}
	return imported
}
