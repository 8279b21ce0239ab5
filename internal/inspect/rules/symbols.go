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

func checkSymbols(c *loadContext) {
	const most = 200
	for _, l := range c.loads {
		before := len(c.report.Findings)
		for _, gap := range l.process.Gaps(l.Library) {
			if len(c.report.Findings) >= before+most {
				break
			}
			switch {
			case gap.Since != "":
				c.checkSymbolAge(l, gap)
			case gap.Symbol.Library == "" && gap.Symbol.Name != "":
				c.flagUnbound(l, gap)
			default:
				c.flagBound(l, gap)
			}
		}
	}
}

// flagBound reports a symbol or version that the file expects of one library.
func (c *loadContext) flagBound(l loadedLibrary, gap resolve.Gap) {
	symbol := gap.Symbol
	provider := "the host's " + gap.Symbol.Library
	if gap.Provider != nil {
		provider = gap.Provider.Path
	}
	remedy := "Ship the build that it was linked against."
	if c.tree.Rooted || gap.Provider == nil {
		remedy = "It was built against a newer or changed one: update that, or get a build for this system."
	}
	switch {
	case symbol.Name == "":
		c.flag(RuleMissingSymbolVersion, l.file.Path, symbol.Version, "%s needs version %s of %s, which does not define it. %s",
			l.file.Path, symbol.Version, provider, remedy).because(provider).version = symbol.Version[strings.LastIndexByte(symbol.Version, '_')+1:]
	case gap.Provider == nil && symbol.Version == "GLIBC_PRIVATE":
		c.flag(
			RuleMissingSymbol,
			l.file.Path,
			symbol.Name,
			"%s needs %s, which is private to glibc and may be gone from any other release of it. Use glibc's public functions.",
			l.file.Path,
			symbol.Name,
		).because(
			symbol.Version,
		).warnIf(
			true,
		)
	default:
		c.flag(RuleMissingSymbol, l.file.Path, symbol.Name, "%s needs %s, which %s does not export. %s",
			l.file.Path, strings.TrimSuffix(symbol.Name+"@"+symbol.Version, "@"), provider, remedy).because(provider)
	}
}

// flagUnbound reports an ELF symbol that names no library, and that none of the loaded ones has.
func (c *loadContext) flagUnbound(l loadedLibrary, gap resolve.Gap) {
	name := gap.Symbol.Name
	p := c.packageOf(l.file)
	_, fromVendor := vendors.PackageOf(inventory.KnownName(l.file.Name(), l.File))
	// Only a package manager's plug-in, or a library that stands alone, may be meant for a program that is not at hand.
	plugIn := l.File.Kind == binfile.Library && !c.isModule(l.file) && !c.onThisMachine &&
		(p.Managed || !slices.ContainsFunc(l.Needs, func(need resolve.Need) bool {
			return need.Library != nil && !systems.InBaseline(l.process.System, need.Name)
		}))
	beside := c.libraries().byFolder[l.file.Folder()]
	module := slices.IndexFunc(
		beside,
		func(other *inventory.File) bool { return c.isModule(other) && other.Binary.Exports(name) },
	)
	switch {
	case c.neighbourExports(l, name):
	case module >= 0:
		c.flag(
			RuleMissingSymbol,
			l.file.Path,
			name,
			"%s needs %s, which only the module %s has, and ggml opens a module privately. "+
				"Reach it through ggml's registry, as with ggml_backend_reg_get_proc_address.",
			l.file.Path,
			name,
			beside[module].Path,
		).because(
			l.file.Path,
		)
	// Vendors leave their compiler's runtime to the program, and call it only on paths that need it.
	case fromVendor && strings.HasPrefix(name, "_") && (c.inRelease(l.file) || !strings.HasPrefix(name, "_Z")):
		c.flagLeftToProgram(l, name)
	case l.process.System == systems.Musl && systems.GlibcSymbols.Has(name):
		c.flag(
			RuleMissingSymbol,
			l.file.Path,
			name,
			"%s needs %s, which glibc has and musl does not. Compile all of it against musl's headers.",
			l.file.Path,
			name,
		).because(
			"musl",
		)
	case systems.LibstdcxxSymbols.Has(name):
		c.flag(RuleMissingSymbol, l.file.Path, name,
			"%s needs %s of the C++ library, but does not import that. Link it with the C++ compiler.", l.file.Path, name).
			because(
				l.file.Path + " c++",
			).warnIf(
			p.Managed,
		)
	case gap.Provider == nil && slices.ContainsFunc(l.Needs, isDriver):
	case gap.Provider != nil && !p.Managed:
		c.flagBound(l, gap)
	case plugIn:
		c.flagLeftToProgram(l, name)
	default:
		c.flag(
			RuleMissingSymbol,
			l.file.Path,
			name,
			"%s needs %s, which none of the libraries that it loads exports. Ship the builds that it was linked against.",
			l.file.Path,
			name,
		).because(
			l.file.Path,
		)
	}
}

func (c *loadContext) flagLeftToProgram(l loadedLibrary, name string) {
	c.flag(
		RuleMissingSymbol,
		l.file.Path,
		name,
		"%s needs %s, which none of the libraries that it loads exports. Only a program that has that symbol can use all of it.",
		l.file.Path,
		name,
	).because(
		l.file.Path,
	).warnIf(
		true,
	)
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
func (c *loadContext) checkSymbolAge(l loadedLibrary, gap resolve.Gap) {
	family, number := systems.SplitVersion(gap.Since)
	kind := versionFloors[family]
	if kind == "" || number == "" || c.tree.Rooted && (kind != bundles.RequireGlibc || !c.onThisMachine) {
		return
	}
	limit, by := c.limit(l, kind)
	if c.onThisMachine {
		limit = cmp.Or(c.hostGlibc(), number)
		by = "this machine has"
	}
	if base.CompareVersions(number, limit) > 0 && !c.neighbourExports(l, gap.Symbol.Name) &&
		(kind == bundles.RequireGlibc || !c.comesWith(l, systems.Libstdcxx)) {
		about := floorRules[kind]
		c.flag(about.rule, l.file.Path, gap.Since, "%s needs %s%s (for %s, which has no version), but %s %s. Import the library that was meant to provide it.",
			l.file.Path, about.title, number, gap.Symbol.Name, by, limit).because(about.rule + string(kind)).version = number
	}
}

// neighbourExports reports whether a file beside the library has a symbol that the library takes from whoever is loaded.
// Plug-ins get symbols from their program in this way, and oneMKL's libraries from each other. ggml opens its modules
// privately, so they lend nothing.
func (c *loadContext) neighbourExports(l loadedLibrary, symbol string) bool {
	index := c.libraries()
	if index.exports[l.file.Folder()] == nil {
		var binaries []*resolve.Binary
		for _, other := range slices.Concat(index.byFolder[l.file.Folder()], index.programs) {
			if !c.isModule(other) {
				binaries = append(binaries, other.Binary)
			}
		}
		index.exports[l.file.Folder()] = resolve.ExportsOf(binaries)
	}
	return index.exports[l.file.Folder()](symbol)
}

// hostGlibc returns the release of this machine's glibc, as far as its symbol versions tell.
func (c *loadContext) hostGlibc() string {
	newest := ""
	for _, name := range base.SystemLibraryPaths("libc.so.6", false) {
		if libc, err := c.tree.Open(name, false); err == nil {
			for _, version := range libc.File.Versions {
				if _, number := systems.SplitVersion(version); base.CompareVersions(number, newest) > 0 {
					newest = number
				}
			}
		}
	}
	return newest
}
