package rules

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

func checkImports(s subject, out *findings) {
	for _, l := range s.loaded.all {
		p := s.files.packageOf(l.file)
		for _, need := range l.Needs {
			if need.Host && len(p.Depends) > 0 && s.host.source(l.process.System, l.root, need.Name) == fromDependency {
				out.leftToDependencies = append(out.leftToDependencies, path.Base(need.Name)+" ("+p.Supplier(need.Name)+")")
			}
			if !need.Missing() || need.Weak {
				continue
			}
			how, mild := circumstances(s, l, need)
			finding := out.flag(RuleMissingLibrary, l.file.Path, need.Name,
				"%s is not found: %s.%s%s",
				need.Name, chain(l.Library, need.Name), how, s.files.advice(l, need)+runtimeAdvice(s, l, need.Name))
			finding.Cause = strings.ToLower(need.Name)
			finding.warnIf(mild)
			finding.depth = len(l.Chain())
		}
	}
}

// circumstances returns what a finding adds about a missing library, and whether the load may succeed all the same.
func circumstances(s subject, l loadedLibrary, need resolve.Need) (text string, mild bool) {
	if need.Delayed {
		text = " It is delay-loaded, so the process dies at the first call."
	}
	p := s.files.packageOf(l.file)
	switch {
	case s.host.onThisMachine:
		return text + searched(need), false
	case p.LoadsByHand && !s.files.inRelease(l.file) && s.files.hasLoadable(l, need.Name):
		return text + " That works only if the package's own code loads it first.", true
	case s.files.hasCompanions || s.files.holds(need.Name):
		return text, false
	}
	backend, _ := vendors.GatheredBy(l.platform(), path.Base(need.Name))
	supplier := p.PossibleSupplier(need.Name, backend.Family())
	switch {
	case supplier == "":
		return text, false
	case p.Managed:
		return text + " No dependency of the package is named like it, though one may bring it; " +
			"add them with --with to be sure.", true
	}
	return text + " The package's dependency " + supplier + " may bring it; add that with --with to be sure.", true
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

func checkSearchPaths(s subject, out *findings) {
	for _, file := range s.files.binaries {
		vendor, _ := vendors.PackageOf(file.Name())
		p := s.files.packageOf(file)
		for _, slice := range file.Binary.File.Slices() {
			for _, entry := range slice.SearchPaths() {
				var fault string
				anchor, _ := resolve.Anchor(entry)
				switch {
				case anchor != "",
					systems.InBaseline(systems.Darwin, entry+"/") && slice.Format == binfile.MachO,
					path.IsAbs(entry) && s.files.tree.Rooted,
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
				finding := out.flag(RuleSearchPath, file.Path, entry, "%s has %s. %s", file.Path, fault, remedy)
				finding.warnIf(vendor.Name != "" || p.Relocated && path.IsAbs(entry) && !s.files.inRelease(file))
			}
		}
	}
}
