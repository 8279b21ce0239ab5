package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

var floorRules = map[bundles.RequirementType]struct{ rule, title, remedy string }{
	bundles.RequireGlibc:      {RuleGlibcFloor, "glibc ", "Build against an older sysroot"},
	bundles.RequireLibstdcxx:  {RuleLibstdcxxFloor, "the host's libstdc++ with GLIBCXX_", "Link with -static-libstdc++"},
	bundles.RequireCXXABI:     {RuleLibstdcxxFloor, "the host's libstdc++ with CXXABI_", "Link with -static-libstdc++"},
	bundles.RequireMacOS:      {RuleMacOSFloor, "macOS ", "Lower CMAKE_OSX_DEPLOYMENT_TARGET"},
	bundles.RequireAndroidAPI: {RuleAndroidFloor, "Android API level ", "Lower ANDROID_PLATFORM"},
}

// systemFloors gives the floor that is each system's own version.
var systemFloors = map[systems.System]bundles.RequirementType{
	systems.Glibc:   bundles.RequireGlibc,
	systems.Darwin:  bundles.RequireMacOS,
	systems.Android: bundles.RequireAndroidAPI,
}

func checkFloors(s subject, out *findings) {
	for _, l := range s.loaded.all {
		for _, floor := range needs.Floors(l.File, func(name string) bool { return s.host.isShipped(l, name) }) {
			limit, by := s.host.limit(l, floor.Type)
			if base.CompareVersions(floor.Min, limit) <= 0 {
				continue
			}
			about := floorRules[floor.Type]
			advice := about.remedy + ", or choose another baseline with --baseline."
			if by != byBaseline {
				advice = "Hosts in between would accept it and then fail to load it."
			}
			reason := symbolsOf(l.File, floor.Version)
			if floor.Symbol != "" {
				reason = fmt.Sprintf(" (for %s, though it claims %s)", floor.Symbol, l.File.MinOS)
				advice = "dyld aborts on an older macOS. Compile all of it with CMAKE_OSX_DEPLOYMENT_TARGET set, " +
					"which makes that import weak."
			}
			finding := out.flag(about.rule, l.file.Path, cmp.Or(floor.Version, floor.Min), "%s needs %s%s%s, but %s %s. %s",
				l.file.Path, about.title, floor.Min, reason, by, limit, advice)
			finding.Cause = about.rule + string(floor.Type)
			finding.version = floor.Min
		}
	}
}

func requirement(list []bundles.Requirement, kind bundles.RequirementType) bundles.Requirement {
	if i := slices.IndexFunc(list, func(r bundles.Requirement) bool { return r.Type == kind }); i >= 0 {
		return list[i]
	}
	return bundles.Requirement{}
}

// symbolsOf names the symbols that raise a floor, which are often few and easy to do without.
func symbolsOf(file *binfile.File, version string) string {
	var names []string
	for _, symbol := range file.Undefined {
		if version != "" && symbol.Version == version {
			names = append(names, symbol.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	if len(names) > 2 {
		names = append(names[:2], fmt.Sprintf("%d more", len(names)-2))
	}
	return " (for " + strings.Join(names, ", ") + ")"
}

// checkLibgcc holds libgcc_s to what hosts with the permitted glibc have, as no requirement can state its version.
func checkLibgcc(s subject, out *findings) {
	for _, l := range s.loaded.all {
		if l.process.System != systems.Glibc || s.host.isShipped(l, "libgcc_s.so.1") {
			continue
		}
		glibc, _ := s.host.limit(l, bundles.RequireGlibc)
		promised := s.files.packageOf(l.file).Floors[systems.RequireLibgcc]
		limit := cmp.Or(s.host.baseline.floors[systems.RequireLibgcc], promised)
		if limit == "" {
			limit = slices.MaxFunc([]string{platforms.Libgcc, systems.OldestWithGlibc(glibc).Libgcc}, base.CompareVersions)
		}
		// Where the host's libstdc++ is needed too, its stated version brings a libgcc_s of the same age.
		stated := slices.ContainsFunc(s.files.listings[l.file.Path].bundles, func(b bundles.Bundle) bool {
			return base.CompareVersions(requirement(b.Requires, bundles.RequireLibstdcxx).Min, platforms.Libstdcxx) > 0
		})
		for _, version := range hostVersions(l, "libgcc_s.so.1") {
			number, ok := strings.CutPrefix(version, "GCC_")
			if !ok || base.CompareVersions(number, limit) <= 0 {
				continue
			}
			finding := out.flag(RuleLibstdcxxFloor, l.file.Path, version,
				"%s needs the host's libgcc_s with %s%s, but the baseline has %s. "+
					"Build with an older GCC, or choose another baseline with --baseline.",
				l.file.Path, version, symbolsOf(l.File, version), limit)
			finding.Cause = systems.RequireLibgcc
			finding.version = number
			finding.warnIf(stated)
		}
	}
}

// hostVersions returns the symbol versions that a file needs of one of the host's libraries.
func hostVersions(l loadedLibrary, library string) []string {
	for _, need := range l.Needs {
		if need.Host && need.Name == library {
			return need.Versions
		}
	}
	return nil
}

// checkVCRuntime applies Microsoft's rule that the runtime be at least as new as the tools that built its users.
func checkVCRuntime(s subject, out *findings) {
	for _, l := range s.loaded.all {
		if vendors.IsVCRuntime(l.file.Name()) {
			continue
		}
		for _, need := range l.Needs {
			have := s.host.baseline.vcRuntime
			where := "the baseline has"
			if need.Library != nil {
				have = need.Library.File.Release
				where = need.Library.Path + " is"
			}
			if !vendors.IsVCRuntime(need.Name) || need.Missing() || have == "" ||
				base.CompareVersions(l.File.Linker, have) <= 0 {
				continue
			}
			// From 14.40 a mutex is made in the header, and an older msvcp140 crashes when it is locked.
			crashes := base.CompareVersions(l.File.Linker, "14.40") >= 0 && base.CompareVersions(have, "14.40") < 0 &&
				slices.ContainsFunc(l.File.Undefined, func(symbol binfile.Symbol) bool {
					return symbol.Name == "_Mtx_lock" && symbol.Library == need.Name
				})
			effect := "which Microsoft does not support"
			if crashes {
				effect = "on which it crashes when it locks a mutex"
			}
			finding := out.flag(RuleVCRuntimeFloor, l.file.Path, need.Name,
				"%s was built with Visual C++ %s, but %s %s, %s. Ship the runtime of the compiler that built it.",
				l.file.Path, l.File.Linker, where, have, effect)
			finding.Cause = where
			finding.warnIf(!crashes && need.Library != nil)
			finding.version = l.File.Linker
		}
	}
}
