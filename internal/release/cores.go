package release

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// SecondCore names the one compiler whose parts may stand beside another's on a platform, with a core of their own.
// Some SDKs for Windows work only with it, and its C++ exceptions cannot meet those of MinGW.
const SecondCore = "msvc"

// SameCore reports whether parts of the two ABIs rest on one core of a platform. If they do, the ABIs must be equal.
func SameCore(a, b bundles.ABI) bool { return (a.Compiler == SecondCore) == (b.Compiler == SecondCore) }

// SameRole reports whether the two parts compete for one place in a release.
// A platform has one module of each backend, but a core and levels for each compiler.
func SameRole(a, b bundles.Part) bool {
	return plainID(a) == plainID(b) && (a.Kind.OfBackend() || SameCore(a.ABI, b.ABI))
}

func plainID(p bundles.Part) string {
	if p.Core == "" || p.Kind.OfBackend() {
		return p.ID
	}
	return strings.TrimSuffix(p.ID, "+"+p.Core)
}

// withCores marks the parts that rest on a second core. Which those are depends on the whole release, and not on the
// order in which it was put together.
func withCores(parts []bundles.Part) []bundles.Part {
	marked := slices.Clone(parts)
	for i, part := range parts {
		hasCore := func(second bool) bool {
			return slices.ContainsFunc(parts, func(p bundles.Part) bool {
				return p.Kind == bundles.KindCore && p.Platform == part.Platform && (p.ABI.Compiler == SecondCore) == second
			})
		}
		abi := part.ABI
		if module := slices.IndexFunc(parts, func(p bundles.Part) bool { return comesWith(part, p) }); module >= 0 {
			abi = parts[module].ABI
		}
		marked[i].ID = plainID(part)
		marked[i].Core = ""
		if abi.Compiler == SecondCore && hasCore(true) && hasCore(false) {
			marked[i].Core = SecondCore
			if !part.Kind.OfBackend() {
				marked[i].ID += "+" + SecondCore
			}
		}
	}
	return marked
}

// comesWith reports whether a part is made with a backend's module, as its runtime and its GPU targets are.
func comesWith(part, module bundles.Part) bool {
	isOwn := part.Platform == module.Platform && part.Backend == module.Backend && part.Variant == module.Variant
	return isOwn && module.Kind == bundles.KindBackend && part.Kind.OfBackend() && part.Kind != bundles.KindBackend
}

// checkABIs refuses a part that fits no core. One program serves both cores, so they may differ in the compiler alone.
func checkABIs(core bundles.Part, parts []bundles.Part) error {
	for _, part := range parts {
		abi := part.ABI
		if part.Core != core.Core {
			abi.Compiler = core.ABI.Compiler
		}
		if part.Platform == core.Platform && part.ABI.Compiler != "" && !abi.Equal(core.ABI) {
			return fmt.Errorf(
				"%s has ABI %q and %s has %q, which must never meet; "+
					"build both with one toolchain and one configuration, or keep them in separate releases",
				part.ID, part.ABI, core.ID, core.ABI,
			)
		}
	}
	return nil
}

// replaced reports whether an old part goes when the incoming ones are added.
func replaced(old bundles.Part, before, incoming []bundles.Part) bool {
	if old.ABI.Compiler != "" && rebuiltWhole(old, before, incoming) {
		return true
	}
	return slices.ContainsFunc(incoming, func(part bundles.Part) bool {
		// A part that is only planned has no ABI yet.
		planned := part.ABI.Compiler == "" && plainID(old) == plainID(part)
		// A new module brings its own runtime, or needs none.
		return planned || SameRole(old, part) || comesWith(old, part) || isProgramsOf(old, part)
	})
}

func isProgramsOf(programs, project bundles.Part) bool {
	return programs.Kind == bundles.KindProject && programs.Variant == bundles.Programs &&
		project.Kind == bundles.KindProject &&
		programs.Platform == project.Platform &&
		(project.ABI.Compiler == "" || SameCore(programs.ABI, project.ABI))
}

// rebuiltWhole reports whether the incoming parts are all that old's platform had, and no further backend.
// That is a change of compiler, and leaves no use for the old core.
func rebuiltWhole(old bundles.Part, before, incoming []bundles.Part) bool {
	has := func(parts []bundles.Part, id string) bool {
		return slices.ContainsFunc(parts, func(p bundles.Part) bool { return p.ID == id })
	}
	for _, part := range before {
		isOptional := part.Kind.IsVendors() || part.Kind.IsForOneTarget()
		if part.Platform == old.Platform && !isOptional && !has(incoming, part.ID) {
			return false
		}
	}
	for _, part := range incoming {
		if part.Platform == old.Platform && part.Kind == bundles.KindBackend && !has(before, part.ID) {
			return false
		}
	}
	return true
}
