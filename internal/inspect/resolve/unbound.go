package resolve

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// scope is what all of a process offers to an ELF symbol that names no library.
type scope struct {
	// libraries is the length of Process.Loaded when the scope was made.
	libraries int
	// incomplete says that a library is missing, and opaque that the host gives one whose exports are unknown.
	incomplete, opaque bool
	tables             []systems.Table
	// merged holds every loaded library's exports. It is made when a symbol is not among those of its own imports.
	merged *exports
}

func (p *Process) currentScope() *scope {
	if p.scope.libraries == len(p.Loaded) {
		return &p.scope
	}
	p.scope = scope{libraries: len(p.Loaded), tables: []systems.Table{systems.GlibcSymbols, systems.LibgccSymbols}}
	if p.System == systems.Musl {
		p.scope.tables = []systems.Table{systems.MuslSymbols}
	}
	hosted := slices.Clone(p.Preloaded)
	for _, library := range p.Loaded {
		for _, need := range library.Needs {
			p.scope.incomplete = p.scope.incomplete || need.Missing()
			if need.Host && !slices.Contains(hosted, need.Name) {
				hosted = append(hosted, need.Name)
			}
		}
	}
	for _, name := range hosted {
		if table := systems.TableOf(p.System, name); table == "" {
			p.scope.opaque = p.scope.opaque || p.Opaque != nil && p.Opaque(name)
		} else if !slices.Contains(p.scope.tables, table) {
			p.scope.tables = append(p.scope.tables, table)
		}
	}
	return &p.scope
}

// anyDefines reports whether any loaded library has a symbol that library needs. Its own imports nearly always do.
func (p *Process) anyDefines(library *Library, symbol binfile.Symbol) bool {
	if slices.ContainsFunc(library.Needs, func(need Need) bool {
		return need.Library != nil && p.defines(need.Library.exports(), symbol)
	}) {
		return true
	}
	if len(p.Loaded) <= fewLibraries {
		return slices.ContainsFunc(p.Loaded, func(l *Library) bool { return p.defines(l.exports(), symbol) })
	}
	s := p.currentScope()
	if s.merged == nil {
		var all []*exports
		for _, l := range p.Loaded {
			all = append(all, l.exports())
		}
		s.merged = merge(all)
	}
	return p.defines(s.merged, symbol)
}

// unbound judges an ELF symbol without a version, which any library of the process may provide.
func (p *Process) unbound(library *Library, symbol binfile.Symbol) (gap Gap, found bool) {
	s := p.currentScope()
	if library.File.Format != binfile.ELF || s.incomplete || p.anyDefines(library, symbol) {
		return Gap{}, false
	}
	for _, table := range s.tables {
		if since, has := table.Since(symbol.Name); has {
			return Gap{Symbol: symbol, Since: since}, since != "" && p.System == systems.Glibc
		}
	}
	if systems.IsDriverOrInterpreterSymbol(symbol.Name) {
		return Gap{}, false
	}
	var shipped []*Library
	for _, need := range library.Needs {
		if need.Library == nil || systems.InBaseline(p.System, need.Name) {
			continue
		}
		if prefix := family(symbol.Name); prefix != "" && need.Library.exports().has(prefix, asFamily) {
			return Gap{Symbol: symbol, Provider: need.Library}, !s.opaque
		}
		shipped = append(shipped, need.Library)
	}
	gap.Symbol = symbol
	if len(shipped) == 1 {
		gap.Provider = shipped[0]
	}
	// There are tables only for glibc and musl, and only for these CPUs.
	return gap, !s.opaque && p.System != systems.Android && p.hasTables()
}

func (p *Process) hasTables() bool { return p.Arch == "amd64" || p.Arch == "arm64" }

// lacks reports a versioned symbol that a library of the host does not have in that version.
func lacks(table systems.Table, symbol binfile.Symbol) bool {
	if table == "" {
		return false
	}
	since, found := table.Since(symbol.Name)
	_, first := systems.SplitVersion(since)
	_, asked := systems.SplitVersion(symbol.Version)
	if since == symbol.Version || found && asked != "" && base.CompareVersions(asked, first) >= 0 {
		return false
	}
	return symbol.Version == "GLIBC_PRIVATE" || table.Covers(symbol.Version)
}
