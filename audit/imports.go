package audit

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inventory"
	"github.com/ggmlpack/ggmlpack/internal/resolve"
	"github.com/ggmlpack/ggmlpack/internal/vendors"
)

func checkImports(s *scene) {
	for _, l := range s.loads {
		for _, need := range l.Needs {
			if !need.Missing() || need.Weak {
				continue
			}
			how := ""
			if need.Delayed {
				how = " It is delay-loaded, so the process dies at the first call."
			}
			if s.here {
				how += searched(need)
			}
			s.flag(ruleMissingLibrary, l.file.Path, need.Name, "%s is not found: %s.%s%s",
				need.Name, chain(l.Library, need.Name), how, s.advice(l, need)).because(strings.ToLower(need.Name)).depth = len(l.Chain())
		}
	}
}

func chain(library *resolve.Library, last string) string {
	var names []string
	for _, link := range library.Chain() {
		names = append(names, link.Path)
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

// advice tells of a file that the author probably meant the loader to find, and where to get the right one.
func (s *scene) advice(l load, need resolve.Need) string {
	if len(need.Refused) > 0 {
		refusal := need.Refused[0]
		if errors.Is(refusal.Err, resolve.ErrWrongTarget) {
			return fmt.Sprintf(" %s is there, but is %v.%s", refusal.Path, refusal.Err, whereToGet(need.Name))
		}
		return fmt.Sprintf(" %s is there, but cannot be read: %v.", refusal.Path, refusal.Err)
	}
	want := path.Base(strings.ReplaceAll(need.Name, `\`, "/"))
	var best *inventory.File
	bestScore := 0
	for _, file := range s.libraryFiles() {
		score := 0
		switch {
		case file == l.file, file.Binary != nil && (file.Binary.File.Format != l.File.Format || file.Binary.File.For(l.File.Arch) == nil):
			continue
		case file.Name() == want:
			score = 8
		case strings.EqualFold(file.Name(), want), file.Binary != nil && strings.EqualFold(path.Base(file.Binary.File.Name), want):
			score = 6
		case looseStem(file.Name()) == looseStem(want):
			score = 2
		default:
			continue
		}
		if file.Folder() == l.file.Folder() {
			score++
		}
		if score > bestScore {
			best, bestScore = file, score
		}
	}
	if best == nil {
		return whereToGet(need.Name)
	}
	if best.Name() == want && best.Link == "" {
		return " " + s.explainMiss(l, need, best, want)
	}
	return " " + s.explainMiss(l, need, best, want) + whereToGet(need.Name)
}

func (s *scene) libraryFiles() []*inventory.File {
	if s.libraries == nil {
		// A tree that is read from disk lists a folder only when it is asked to.
		for _, l := range s.loads {
			s.tree.In(l.file.Folder())
		}
		s.libraries = slices.DeleteFunc(s.tree.Files(), func(f *inventory.File) bool { return f.Binary == nil && !inventory.NamedLikeLibrary(f.Path) })
	}
	return s.libraries
}

func (s *scene) explainMiss(l load, need resolve.Need, near *inventory.File, want string) string {
	if _, err := s.tree.Find(near.Path, false); err != nil {
		return near.Path + " is there, but is a broken link."
	}
	anchor, _ := resolve.Anchor(need.Name)
	switch {
	case near.Name() != want && (l.File.Format == binfile.ELF || !strings.EqualFold(near.Name(), want)):
		return fmt.Sprintf("%s is there, but the loader asks for exactly %s.", near.Path, want)
	case l.File.Format == binfile.PE:
		return fmt.Sprintf("%s is there, but Windows does not search that folder; move it beside %s.", near.Path, l.file.Name())
	case want != need.Name && anchor == "" && !strings.HasPrefix(need.Name, "@rpath/"):
		return fmt.Sprintf("%s is there, but the import names a path; link against a library whose own name is not a path.", near.Path)
	}
	origin := "$ORIGIN"
	if l.File.Format == binfile.MachO {
		origin = "@loader_path"
	}
	return fmt.Sprintf("%s is there, but in a folder that is not searched; give %s the search path %s.",
		near.Path, l.file.Name(), strings.TrimSuffix(origin+"/"+relative(path.Dir(l.Path), near.Folder()), "/."))
}

// relative returns the way from one folder of a tree to another.
func relative(from, to string) string {
	up := ""
	for from != path.Dir(from) && from != to && !strings.HasPrefix(to, from+"/") {
		from, up = path.Dir(from), up+"../"
	}
	if from != "." {
		to = strings.TrimPrefix(to, from)
	}
	return path.Clean("./" + up + to)
}

var trailingVersion = regexp.MustCompile(`(64)?[-_]?[0-9]*$`)

// looseStem also drops the versions that Windows libraries carry, as in cublas64_12.dll and sycl7.dll.
func looseStem(name string) string { return trailingVersion.ReplaceAllString(stem(name), "") }

func checkSymbols(s *scene) {
	const most = 200
	for _, l := range s.loads {
		gaps := l.process.Gaps(l.Library)
		for _, gap := range gaps[:min(len(gaps), most)] {
			symbol, provider := gap.Symbol, ""
			if gap.Provider != nil {
				provider = gap.Provider.Path
			}
			remedy := "Ship the build that it was linked against."
			if s.tree.Rooted {
				remedy = "It was built against a newer one: update that, or get a build for an older system."
			}
			switch {
			case symbol.Name == "":
				s.flag(ruleMissingSymbolVersion, l.file.Path, symbol.Version, "%s needs version %s of %s, which does not define it. %s",
					l.file.Path, symbol.Version, provider, remedy).because(provider).version = symbol.Version[strings.LastIndexByte(symbol.Version, '_')+1:]
			case symbol.Library == "" && s.neighbourExports(l, symbol.Name):
			case provider == "":
				s.flag(ruleMissingSymbol, l.file.Path, symbol.Name, "%s needs %s, which none of the libraries that it loads exports. Ship the builds that it was linked against.",
					l.file.Path, symbol.Name).because(l.file.Path)
			default:
				s.flag(ruleMissingSymbol, l.file.Path, symbol.Name, "%s needs %s, which %s does not export. %s",
					l.file.Path, strings.TrimSuffix(symbol.Name+"@"+symbol.Version, "@"), provider, remedy).because(provider)
			}
		}
	}
}

// neighbourExports reports whether a file beside the library has a symbol that the library takes from whoever is loaded.
// Plug-ins get symbols from their program in this way, and oneMKL's libraries from each other.
func (s *scene) neighbourExports(l load, symbol string) bool {
	return slices.ContainsFunc(s.libraryFiles(), func(other *inventory.File) bool {
		return other.Binary != nil && (other.Folder() == l.file.Folder() || other.Binary.File.Kind == binfile.Program) && other.Binary.Exports(symbol)
	})
}

func checkSearchPaths(s *scene) {
	for _, file := range s.binaries {
		vendor, _ := vendors.PackageOf(file.Name())
		for _, slice := range file.Binary.File.Slices() {
			for _, entry := range slice.SearchPaths() {
				var fault string
				anchor, _ := resolve.Anchor(entry)
				switch {
				case anchor != "", vendors.InBaseline(vendors.Darwin, entry+"/") && slice.Format == binfile.MachO, path.IsAbs(entry) && s.tree.Rooted:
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
				s.flag(ruleSearchPath, file.Path, entry, "%s has %s. %s", file.Path, fault, remedy).warnIf(vendor.Name != "")
			}
		}
	}
}
