package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

func checkSymbols(s subject, out *findings) {
	const most = 200
	for _, l := range s.loaded.all {
		before := len(out.report.Findings)
		for _, gap := range l.process.Gaps(l.Library) {
			if len(out.report.Findings) >= before+most {
				break
			}
			switch {
			case gap.Since != "":
				checkSymbolAge(s, out, l, gap)
			case gap.Symbol.Library == "" && gap.Symbol.Name != "":
				flagUnbound(s, out, l, gap)
			default:
				flagBound(s, out, l, gap)
			}
		}
	}
}

// flagBound reports a symbol or version that the file expects of one library.
func flagBound(s subject, out *findings, l loadedLibrary, gap resolve.Gap) {
	symbol := gap.Symbol
	provider := "the host's " + gap.Symbol.Library
	if gap.Provider != nil {
		provider = gap.Provider.Path
	}
	remedy := "Ship the build that it was linked against."
	if s.files.tree.Rooted || gap.Provider == nil {
		remedy = "It was built against a newer or changed one: update that, or get a build for this system."
	}
	switch {
	case symbol.Name == "":
		finding := out.flag(RuleMissingSymbolVersion, l.file.Path, symbol.Version,
			"%s needs version %s of %s, which does not define it. %s", l.file.Path, symbol.Version, provider, remedy)
		finding.Cause = provider
		finding.version = symbol.Version[strings.LastIndexByte(symbol.Version, '_')+1:]
	case gap.Provider == nil && symbol.Version == "GLIBC_PRIVATE":
		finding := out.flag(RuleMissingSymbol, l.file.Path, symbol.Name,
			"%s needs %s, which is private to glibc and may be gone from any other release of it. "+
				"Use glibc's public functions.",
			l.file.Path, symbol.Name)
		finding.Cause = symbol.Version
		finding.Severity = Warning
	default:
		finding := out.flag(RuleMissingSymbol, l.file.Path, symbol.Name,
			"%s needs %s, which %s does not export. %s",
			l.file.Path, strings.TrimSuffix(symbol.Name+"@"+symbol.Version, "@"), provider, remedy)
		finding.Cause = provider
	}
}

// flagUnbound reports an ELF symbol that names no library, and that none of the loaded ones has.
func flagUnbound(s subject, out *findings, l loadedLibrary, gap resolve.Gap) {
	name := gap.Symbol.Name
	p := s.files.packageOf(l.file)
	_, fromVendor := vendors.PackageOf(inventory.KnownName(l.file.Name(), l.File))
	// Only a package manager's plug-in, or a library that stands alone, may be meant for a program that is not at hand.
	plugIn := l.File.Kind == binfile.Library && !s.files.isModule(l.file) && !s.host.onThisMachine &&
		(p.Managed || !slices.ContainsFunc(l.Needs, func(need resolve.Need) bool {
			return need.Library != nil && !systems.InBaseline(l.process.System, need.Name)
		}))
	beside := s.files.libraries().byFolder[l.file.Folder()]
	module := slices.IndexFunc(beside, func(other *inventory.File) bool {
		return s.files.isModule(other) && other.Binary.Exports(name)
	})
	switch {
	case s.files.neighbourExports(l, name):
	case module >= 0:
		finding := out.flag(RuleMissingSymbol, l.file.Path, name,
			"%s needs %s, which only the module %s has, and ggml opens a module privately. "+
				"Reach it through ggml's registry, as with ggml_backend_reg_get_proc_address.",
			l.file.Path, name, beside[module].Path)
		finding.Cause = l.file.Path
	// Vendors leave their compiler's runtime to the program, and call it only on paths that need it.
	case fromVendor && strings.HasPrefix(name, "_") && (s.files.inRelease(l.file) || !strings.HasPrefix(name, "_Z")):
		flagLeftToProgram(out, l, name)
	case l.process.System == systems.Musl && systems.GlibcSymbols.Has(name):
		finding := out.flag(RuleMissingSymbol, l.file.Path, name,
			"%s needs %s, which glibc has and musl does not. Compile all of it against musl's headers.", l.file.Path,
			name)
		finding.Cause = "musl"
	case systems.LibstdcxxSymbols.Has(name):
		finding := out.flag(RuleMissingSymbol, l.file.Path, name,
			"%s needs %s of the C++ library, but does not import that. Link it with the C++ compiler.", l.file.Path,
			name)
		finding.Cause = l.file.Path + " c++"
		finding.warnIf(p.Managed)
	case gap.Provider == nil && slices.ContainsFunc(l.Needs, isDriver):
	case gap.Provider != nil && !p.Managed:
		flagBound(s, out, l, gap)
	case plugIn:
		flagLeftToProgram(out, l, name)
	default:
		finding := out.flag(RuleMissingSymbol, l.file.Path, name,
			"%s needs %s, which none of the libraries that it loads exports. Ship the builds that it was linked against.",
			l.file.Path, name)
		finding.Cause = l.file.Path
	}
}

func flagLeftToProgram(out *findings, l loadedLibrary, name string) {
	finding := out.flag(RuleMissingSymbol, l.file.Path, name,
		"%s needs %s, which none of the libraries that it loads exports. "+
			"Only a program that has that symbol can use all of it.",
		l.file.Path, name)
	finding.Cause = l.file.Path
	finding.Severity = Warning
}

func isDriver(need resolve.Need) bool {
	_, driver := vendors.DriverOf(need.Name)
	return driver && need.Host
}

var versionFloors = map[string]bundles.RequirementType{
	"GLIBC":   bundles.RequireGlibc,
	"GLIBCXX": bundles.RequireLibstdcxx,
	"CXXABI":  bundles.RequireCXXABI,
}

// checkSymbolAge holds a symbol without a version, which raises no floor that the file states, to the age of the host.
func checkSymbolAge(s subject, out *findings, l loadedLibrary, gap resolve.Gap) {
	family, number := systems.SplitVersion(gap.Since)
	kind := versionFloors[family]
	if kind == "" || number == "" || s.files.tree.Rooted && (kind != bundles.RequireGlibc || !s.host.onThisMachine) {
		return
	}
	limit, by := s.host.limit(l, kind)
	if s.host.onThisMachine {
		limit = cmp.Or(s.host.glibc(), number)
		by = "this machine has"
	}
	if base.CompareVersions(number, limit) > 0 && !s.files.neighbourExports(l, gap.Symbol.Name) &&
		(kind == bundles.RequireGlibc || !s.host.isShipped(l, systems.Libstdcxx)) {
		about := floorRules[kind]
		finding := out.flag(about.rule, l.file.Path, gap.Since,
			"%s needs %s%s (for %s, which has no version), but %s %s. Import the library that was meant to provide it.",
			l.file.Path, about.title, number, gap.Symbol.Name, by, limit)
		finding.Cause = about.rule + string(kind)
		finding.version = number
	}
}
