package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// opening is the outcome of one file that a library opens at run time.
type opening struct {
	vendors.Opened
	// path is where the file was found, or empty.
	path string
}

// openedBy returns what this version of a vendor's library opens at run time.
func openedBy(file *inventory.File) []vendors.Opened {
	binary := file.Binary.File
	return slices.DeleteFunc(
		vendors.OpenedBy(inventory.KnownName(file.Name(), binary)),
		func(opened vendors.Opened) bool {
			// Where this build imports it after all, the import is judged.
			return !opened.NeededBy(file.Spelled) ||
				slices.ContainsFunc(binary.Imports, func(imported binfile.Import) bool {
					return matchAny(opened.Names, imported.Name)
				})
		},
	)
}

func matchAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(pattern string) bool {
		return base.Globs{strings.ToLower(pattern)}.Match(name)
	})
}

// openAtRunTime loads what the process's libraries would go on to open, and what those open in turn.
func (sim *simulation) openAtRunTime(process *resolve.Process) {
	for i := 0; i < len(process.Loaded); i++ {
		library := process.Loaded[i]
		for _, opened := range openedBy(sim.files.tree.At(library.Binary.Path)) {
			if opened.NotWith == "" || opened.NeededWith(loadedNames(process)) {
				sim.openings[library] = append(sim.openings[library], opening{opened, sim.open(process, library, opened)})
			}
		}
	}
}

func loadedNames(process *resolve.Process) (names []string) {
	for _, library := range process.Loaded {
		names = append(names, path.Base(library.Path))
	}
	return names
}

// open looks beside the opener, as vendors' libraries do, and then where the system's loader would.
func (sim *simulation) open(process *resolve.Process, opener *resolve.Library, opened vendors.Opened) string {
	found := ""
	folders := distinct([]string{path.Dir(opener.Path), path.Dir(opener.Binary.Path)})
	if opened.Data || process.System == systems.Windows {
		folders = append(folders, sim.files.fallback...)
	}
	for _, folder := range folders {
		for _, entry := range sim.files.tree.In(folder) {
			if !matchAny(opened.Names, entry.Name()) {
				continue
			}
			if !opened.Data {
				if library, err := process.Load(entry.Path, opener); err == nil && found == "" {
					found = library.Binary.Path
				}
			} else if file, err := sim.files.tree.Find(entry.Path, false); err == nil {
				found = file.Path
			}
		}
		if found != "" {
			return found
		}
	}
	for _, name := range opened.Names {
		if need := process.Open(name, opener); !opened.Data && need.Library != nil {
			return need.Library.Binary.Path
		}
	}
	return ""
}

func checkOpenings(s subject, out *findings) {
	for _, l := range s.loaded.all {
		if product := vendors.UnknownRelease(inventory.KnownName(l.file.Name(), l.File)); product != "" {
			finding := out.flag(RuleMissingRuntimeFile, l.file.Path, l.file.Name(),
				"%s is from a release of %s that ggmlpack does not know, so only its imports are checked for certain. "+
					"Run `ggmlpack check` on a machine without the SDK.",
				l.file.Path, product)
			finding.Severity = Warning
		}
		for _, o := range s.loaded.openings[l.Library] {
			if o.path != "" || o.Necessity == recipes.Spare {
				continue
			}
			name := o.Names[0]
			hint := whereToGet(inventory.KnownName(l.file.Name(), l.File))
			if !o.Data {
				hint = whereToGet(name)
			}
			for _, file := range s.files.tree.Files() {
				if matchAny(o.Names, file.Name()) && file.Folder() != l.file.Folder() {
					hint = " " + file.Path + " is there, but must lie beside " + l.file.Name() + "."
				}
			}
			finding := out.flag(RuleMissingRuntimeFile, l.file.Path, name,
				"%s is not found, and is opened at run time: %s. Without it, %s.%s",
				strings.Join(o.Names, " or "), chain(l.Library, name), o.Effect, hint)
			finding.Cause = o.Effect
			finding.warnIf(o.Necessity == recipes.Advised || vendors.AnyUnknown(loadedNames(l.process)))
		}
	}
}
