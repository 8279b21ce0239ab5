package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// baseline is what the caller has said of the oldest host. What it leaves open, the defaults settle.
type baseline struct {
	floors map[bundles.RequirementType]string
	// vcRuntime is the version of the Visual C++ runtime that hosts have, or "" for none.
	vcRuntime string
	// level is the CPU level of the files whose name gives none.
	level     string
	libraries base.Globs
}

var defaultFloors = map[bundles.RequirementType]string{
	bundles.RequireGlibc:      platforms.Glibc,
	bundles.RequireLibstdcxx:  platforms.Libstdcxx,
	bundles.RequireCXXABI:     platforms.CXXABI,
	systems.RequireLibgcc:     platforms.Libgcc,
	bundles.RequireMacOS:      platforms.MacOS,
	bundles.RequireAndroidAPI: platforms.AndroidAPI,
}

var (
	versionSetting = regexp.MustCompile(`^([a-z+_-]*?)[ =:_-]*([0-9]+(?:[._][0-9]+)*)$`)
	baselineKeys   = map[string]string{
		"": "glibc", "manylinux": "glibc", "glibcxx": "libstdc++", "libstdcxx": "libstdc++", "osx": "macos",
		"android": "android-api", "vc": "vc-runtime", "vcruntime": "vc-runtime", "msvc": "vc-runtime",
	}
)

func parseBaseline(settings []string) (baseline, error) {
	b := baseline{floors: map[bundles.RequirementType]string{}}
	for _, list := range settings {
		for setting := range strings.SplitSeq(list, ",") {
			if err := b.set(strings.ToLower(strings.TrimSpace(setting))); err != nil {
				return b, err
			}
		}
	}
	return b, nil
}

func (b *baseline) set(setting string) (err error) {
	key, value, _ := strings.Cut(setting, "=")
	key = strings.TrimSpace(key)
	value = strings.TrimSpace(value)
	switch {
	case key == "level":
		b.level, err = matrix.ParseLevel(value)
		return err
	case key == "library" && value != "":
		b.libraries = append(b.libraries, value)
		return nil
	}
	if match := versionSetting.FindStringSubmatch(setting); match != nil {
		key = match[1]
		value = strings.ReplaceAll(match[2], "_", ".")
		if usual, ok := baselineKeys[key]; ok {
			key = usual
		}
		if host, ok := systems.Distributions()[key+"-"+value]; ok {
			b.floors[bundles.RequireGlibc] = host.Glibc
			b.floors[bundles.RequireLibstdcxx] = host.Libstdcxx
			b.floors[bundles.RequireCXXABI] = host.CXXABI
			b.floors[systems.RequireLibgcc] = host.Libgcc
			return nil
		}
		if _, ok := defaultFloors[bundles.RequirementType(key)]; ok {
			b.floors[bundles.RequirementType(key)] = value
			return nil
		}
		if key == "vc-runtime" {
			b.vcRuntime = value
			return nil
		}
	}
	known := append(slices.Sorted(maps.Keys(systems.Distributions())), "vc-runtime=14.40", "level=haswell",
		"library=libz.so.1")
	for _, kind := range slices.Sorted(maps.Keys(defaultFloors)) {
		known = append(known, string(kind)+"="+defaultFloors[kind])
	}
	return fault.Inputf("unknown baseline %q; did you mean something like %q?", setting, base.Nearest(setting, known))
}
