package rules

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

func checkImports(c *loadContext) {
	for _, l := range c.loads {
		p := c.packageOf(l.file)
		for _, need := range l.Needs {
			if need.Host && len(p.Depends) > 0 && c.hostSource(l.process.System, l.root, need.Name) == fromDependency {
				c.leftToDependencies = append(c.leftToDependencies, path.Base(need.Name)+" ("+p.Supplier(need.Name)+")")
			}
			if !need.Missing() || need.Weak {
				continue
			}
			how := ""
			mild := false
			if need.Delayed {
				how = " It is delay-loaded, so the process dies at the first call."
			}
			switch {
			case c.onThisMachine:
				how += searched(need)
			case p.LoadsByHand && !c.inRelease(l.file) && c.answersFor(l, need.Name):
				how = how + " That works only if the package's own code loads it first."
				mild = true
			case p.Managed && len(p.Depends) > 0 && !c.hasCompanions && !c.holds(need.Name):
				how = how + " No dependency of the package is named like it, though one may bring it; add them with --with to be sure."
				mild = true
			}
			c.flag(RuleMissingLibrary, l.file.Path, need.Name, "%s is not found: %s.%s%s",
				need.Name, chain(l.Library, need.Name), how, c.advice(l, need)+c.wholeRuntime(l, need.Name)).because(strings.ToLower(need.Name)).warnIf(mild).depth = len(l.Chain())
		}
	}
}

// answersFor reports whether the package has a library that would satisfy an import, once it is in the process.
func (c *loadContext) answersFor(l loadedLibrary, imported string) bool {
	return slices.ContainsFunc(c.libraries().byStem[looseStem(imported)], func(f *inventory.File) bool {
		if f.Binary == nil || f.Binary.File.Format != l.File.Format || f.Binary.File.For(l.File.Arch) == nil ||
			c.packageOf(f) != c.packageOf(l.file) {
			return false
		}
		return l.process.System != systems.Musl && f.Binary.File.Name == imported ||
			l.process.System == systems.Windows && strings.EqualFold(f.Name(), imported)
	})
}

func chain(library *resolve.Library, last string) string {
	var names []string
	for _, link := range library.Chain() {
		names = append(names, link.Path)
	}
	if most := 12; len(names) > most {
		names = slices.Concat(names[:most/2], []string{"..."}, names[len(names)-most/2:])
	}
	return strings.Join(append(names, last), " -> ")
}

func whereToGet(name string) string {
	if why := vendors.NotRedistributable(path.Base(name)); why != "" {
		return " It cannot be added: " + why + "."
	}
	if driver, ok := vendors.DriverOf(path.Base(name)); ok {
		return " Install " + driver.From + "."
	}
	if p, ok := vendors.PackageOf(path.Base(name)); ok {
		return fmt.Sprintf(" It is part of %s; get it from %s.", p.Name, p.From)
	}
	return ""
}

var installedFolder = regexp.MustCompile(`^/(usr|opt|lib|lib64)(/|$)`)

func checkSearchPaths(c *loadContext) {
	for _, file := range c.binaries {
		vendor, _ := vendors.PackageOf(file.Name())
		p := c.packageOf(file)
		for _, slice := range file.Binary.File.Slices() {
			for _, entry := range slice.SearchPaths() {
				var fault string
				anchor, _ := resolve.Anchor(entry)
				switch {
				case anchor != "",
					systems.InBaseline(systems.Darwin, entry+"/") && slice.Format == binfile.MachO,
					path.IsAbs(entry) && c.tree.Rooted,
					p.AtRoot && installedFolder.MatchString(entry):
					continue
				case entry == "":
					fault = "an empty search path, which means the working directory"
				case path.IsAbs(entry):
					fault = fmt.Sprintf("the absolute search path %s, which is not the bundle's on another machine", entry)
				default:
					fault = fmt.Sprintf("the search path %s, which is taken from the working directory", entry)
				}
				remedy := "Use only paths that start with $ORIGIN."
				if slice.Format == binfile.MachO {
					remedy = "Use only paths that start with @loader_path."
				}
				if vendor.Name != "" {
					remedy = "The file is as its vendor built it."
				}
				c.flag(
					RuleSearchPath,
					file.Path,
					entry,
					"%s has %s. %s",
					file.Path,
					fault,
					remedy,
				).warnIf(
					vendor.Name != "" || p.Relocated && path.IsAbs(entry) && !c.inRelease(file),
				)
			}
		}
	}
}
