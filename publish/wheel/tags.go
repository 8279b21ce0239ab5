package wheel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// oldestManylinux is the oldest tag that installers try on every architecture.
const oldestManylinux = "2.17"

// tagOf returns the tag of the oldest hosts that can load the parts, whose requirements the build has read from their
// binaries.
func tagOf(platform matrix.Platform, parts []bundles.Part) (string, error) {
	var all []bundles.Requirement
	for _, part := range parts {
		all = release.MergeRequirements(all, part.Requires...)
	}
	floors := map[bundles.RequirementType]string{}
	for _, need := range all {
		floors[need.Type] = need.Min
	}
	machine := strings.ToLower(machineOf(platform))
	switch {
	case platform.Musl():
		return "musllinux_1_2_" + machine, nil
	case platform.OS() == "windows":
		return "win_" + machine, nil
	case platform.OS() == "android":
		return "android_" + cmp.Or(floors[bundles.RequireAndroidAPI], platforms.AndroidAPI) + "_arm64_v8a", nil
	case platform.OS() == "darwin":
		return "macosx_" + macOSTag(cmp.Or(floors[bundles.RequireMacOS], platforms.MacOS)) + "_" + machine, nil
	}
	glibc, err := manylinuxFor(floors)
	return "manylinux_" + strings.ReplaceAll(glibc, ".", "_") + "_" + machine, err
}

// macOSTag rounds up, since from macOS 11 on installers know only major versions.
func macOSTag(floor string) string {
	first, rest, _ := strings.Cut(floor, ".")
	major, _ := strconv.Atoi(first)
	if major < 11 {
		return "11_0"
	}
	if strings.Trim(rest, "0.") != "" {
		major++
	}
	// macOS 26 followed 15.
	if major > 15 {
		major = max(major, 26)
	}
	return fmt.Sprintf("%d_0", major)
}

// manylinuxFor returns the glibc of a tag, which also promises the libstdc++ of the distributions that have that glibc.
func manylinuxFor(floors map[bundles.RequirementType]string) (string, error) {
	candidates := []string{floors[bundles.RequireGlibc]}
	for host := range maps.Values(systems.Distributions()) {
		candidates = append(candidates, host.Glibc)
	}
	slices.SortFunc(candidates, base.CompareVersions)
	covers := func(have string, need bundles.RequirementType) bool {
		return base.CompareVersions(have, floors[need]) >= 0
	}
	for _, glibc := range candidates {
		host := systems.OldestWithGlibc(glibc)
		if base.CompareVersions(glibc, oldestManylinux) >= 0 && covers(glibc, bundles.RequireGlibc) &&
			covers(host.Libstdcxx, bundles.RequireLibstdcxx) &&
			covers(host.CXXABI, bundles.RequireCXXABI) {
			return strings.Join(strings.Split(glibc, ".")[:2], "."), nil
		}
	}
	return "", fault.Inputf(
		"it needs a newer libstdc++ (GLIBCXX_%s, CXXABI_%s) than any manylinux tag that this ggmlpack knows; "+
			"build with the locked toolchain",
		floors[bundles.RequireLibstdcxx], floors[bundles.RequireCXXABI],
	)
}

// machineOf returns what Python's platform.machine() gives.
func machineOf(platform matrix.Platform) string {
	arch := platforms.Of(platform).Arch
	switch {
	case platform.OS() == "windows":
		return strings.ToUpper(arch.Go)
	case platform.OS() == "darwin" && arch.Go == "arm64":
		return arch.Go
	}
	return arch.GNU
}

// markerOf returns the condition that holds on these platforms. No marker tells musl from glibc.
func markerOf(on []matrix.Platform) string {
	var cases []string
	for _, platform := range on {
		system := strings.Replace(platform.OS(), "windows", "win32", 1)
		cases = append(cases, fmt.Sprintf(`sys_platform == %q and platform_machine == %q`, system, machineOf(platform)))
	}
	return "(" + strings.Join(slices.Compact(slices.Sorted(slices.Values(cases))), " or ") + ")"
}
