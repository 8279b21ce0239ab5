package resolve

import (
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// Gap is a symbol or a symbol version that a library needs and does not get.
type Gap struct {
	// Symbol has no Name when a whole version is missing.
	Symbol binfile.Symbol
	// Provider is the library that should have it, or nil if that is the host's or the importer does not say.
	Provider *Library
	// Since is set on a symbol without a version that hosts do have, from that version of their library on.
	Since string
}

const maxForwards = 8

// Gaps returns what a library lacks among those that were found, and those of the host that have a table.
func (p *Process) Gaps(library *Library) []Gap {
	var gaps []Gap
	absent := map[[2]string]bool{}
	for _, need := range library.Needs {
		// glibc only warns when a library has no versions at all, and musl reads none.
		if need.Library == nil || len(need.Library.File.Versions) == 0 || p.System == systems.Musl {
			continue
		}
		for _, version := range need.Versions {
			if !slices.Contains(need.Library.File.Versions, version) {
				absent[[2]string{need.Name, version}] = true
				gaps = append(gaps, Gap{Symbol: binfile.Symbol{Version: version, Library: need.Name}, Provider: need.Library})
			}
		}
	}
	tables := map[string]systems.Table{}
	for _, need := range library.Needs {
		if need.Host && p.System == systems.Glibc && p.hasTables() {
			tables[need.Name] = systems.TableOf(p.System, need.Name)
		}
	}
	for _, symbol := range library.File.Undefined {
		if symbol.Library == "" {
			if gap, found := p.unbound(library, symbol); found {
				gaps = append(gaps, gap)
			}
			continue
		}
		need := p.need(library, symbol.Library)
		if lacks(tables[symbol.Library], symbol) && !p.anyDefines(library, symbol) ||
			need.Library != nil && !absent[[2]string{symbol.Library, symbol.Version}] &&
				!p.provides(need.Library, symbol, 0) {
			gaps = append(gaps, Gap{Symbol: symbol, Provider: need.Library})
		}
	}
	return gaps
}

func (p *Process) need(library *Library, name string) Need {
	for _, need := range library.Needs {
		if need.Name == name || p.System == systems.Windows && strings.EqualFold(withDLL(need.Name), withDLL(name)) {
			return need
		}
	}
	return Need{}
}

func (l *Library) exports() *exports { return l.Binary.exports[l.File] }

func (p *Process) provides(provider *Library, symbol binfile.Symbol, depth int) bool {
	if provider.File.Format == binfile.ELF {
		// A version names a library, but the lookup still takes the first match in the whole process.
		return p.defines(provider.exports(), symbol) || p.anyDefines(provider, symbol)
	}
	if depth > maxForwards {
		return false
	}
	if dll, name, ok := forwarded(provider, symbol.Name); ok {
		// A library that is missing is a fault of its own.
		target := p.need(provider, dll).Library
		return target == nil || p.provides(target, binfile.Symbol{Name: name}, depth+1)
	}
	return provider.exports().has(symbol.Name, anyVersion) || slices.ContainsFunc(provider.Needs, func(need Need) bool {
		return need.Reexported && p.spend() && (need.Library == nil || p.provides(need.Library, symbol, depth+1))
	})
}

// spend bounds the walks through re-exports, which may form cycles.
func (p *Process) spend() bool {
	p.steps++
	return p.steps < 1<<24
}

func (p *Process) defines(index *exports, symbol binfile.Symbol) bool {
	if symbol.Version == "" || p.System == systems.Musl {
		return index.has(symbol.Name, anyVersion)
	}
	return index.has(symbol.Name, symbol.Version) || index.has(symbol.Name, "")
}

func forwarded(library *Library, name string) (dll, target string, ok bool) {
	forward := library.exports().forwards[name]
	dot := strings.LastIndexByte(forward, '.')
	if dot < 0 {
		return "", "", false
	}
	dll = forward[:dot]
	if !strings.HasSuffix(strings.ToLower(dll), ".dll") {
		dll += ".dll"
	}
	return dll, forward[dot+1:], true
}

// followForwarders loads the DLLs to which the exports that library uses are forwarded. No import table names them.
func (p *Process) followForwarders(library *Library) {
	if p.System != systems.Windows {
		return
	}
	for _, symbol := range library.File.Undefined {
		provider := p.need(library, symbol.Library).Library
		name := symbol.Name
		for depth := 0; provider != nil && depth < maxForwards; depth++ {
			dll, target, ok := forwarded(provider, name)
			if !ok {
				break
			}
			if p.need(provider, dll).Name == "" {
				provider.Needs = append(provider.Needs, p.find(binfile.Import{Name: dll}, provider))
			}
			provider = p.need(provider, dll).Library
			name = target
		}
	}
}

// Closure returns the needs of the library and of all that it loads.
func (l *Library) Closure() []Need {
	needs := slices.Clone(l.Needs)
	seen := map[*Library]bool{l: true}
	for i := 0; i < len(needs); i++ {
		if next := needs[i].Library; next != nil && !seen[next] {
			seen[next] = true
			needs = append(needs, next.Needs...)
		}
	}
	return needs
}
