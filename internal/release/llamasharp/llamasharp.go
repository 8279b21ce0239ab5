// Package llamasharp places linked and self-contained bundles in the folders where LLamaSharp looks.
package llamasharp

import (
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Slot is one self-contained folder.
type Slot struct {
	Bundle bundles.Bundle
	// Dir is relative to the application, with forward slashes.
	Dir string
}

// levelFolders are LLamaSharp's x86 folders, each with the highest of ggml's levels that its CPUs can run.
var levelFolders = []struct{ folder, level string }{
	{"noavx", "x64"},
	{"avx", "sandybridge"},
	{"avx2", "haswell"},
	{"avx512", "skylakex"},
}

// searched are the backends whose folders LLamaSharp finds by itself. The others are opened by path, each with its own
// CPU module.
var searched = []string{"cuda", "vulkan"}

// Slots lays out a release's linked bundles. A backend's folder holds the lowest level, which is only a fallback:
// LLamaSharp first opens the CPU module of the best folder. warn hears of each folder that gets a lower level than its
// own.
func Slots(index *bundles.Index, warn func(format string, args ...any)) ([]Slot, error) {
	var slots, left []Slot
	for _, bundle := range index.Bundles {
		native := path.Join("runtimes", string(bundle.Platform), "native")
		// The index lists a backend's linked bundles from the lowest level up.
		placed := slices.ContainsFunc(slices.Concat(slots, left), func(s Slot) bool {
			return s.Bundle.Platform == bundle.Platform && s.Bundle.Backend == bundle.Backend
		})
		onSecondCore := slices.ContainsFunc(index.PartsOf(bundle), func(p bundles.Part) bool { return p.Core != "" })
		switch {
		case placed:
		case release.SelfContained(index, bundle):
			slots = append(slots, selfContainedSlots(bundle, native)...)
		case !bundle.IsLinked():
		case slices.Contains(searched, bundle.Backend.Family()) && onSecondCore:
			warn(
				"warning: %s/%s is left out: it rests on a second core, and LLamaSharp would "+
					"load it with the first core's CPU module",
				bundle.Platform, bundle.Backend,
			)
			left = append(left, Slot{Bundle: bundle})
		case bundle.Backend != matrix.CPU:
			slots = append(slots, Slot{Bundle: bundle, Dir: path.Join(native, string(bundle.Backend))})
		case platforms.Of(bundle.Platform).Arch.Go != "amd64":
			slots = append(slots, Slot{Bundle: bundle, Dir: native})
		default:
			slots = append(slots, levelSlots(index, bundle.Platform, native, warn)...)
		}
	}
	if len(slots) == 0 {
		return nil, fault.Inputf(
			"LLamaSharp needs linked bundles, and the release has none that it can use; " +
				"set `linked: true` in ggmlpack.yaml, and build a level up to skylakex",
		)
	}
	return slots, nil
}

// levelSlots gives each folder the best built level that its CPUs run, as LLamaSharp may look in no other.
func levelSlots(index *bundles.Index, platform matrix.Platform, native string, warn func(string, ...any)) []Slot {
	levels := matrix.Levels(platform)
	var slots []Slot
	for _, row := range levelFolders {
		ceiling := levelNamed(platform, row.level)
		for _, level := range slices.Backward(levels) {
			i := slices.IndexFunc(index.Bundles, func(b bundles.Bundle) bool {
				return b.Platform == platform && b.Backend == matrix.CPU && b.Variant == bundles.Linked+"-"+level.Name
			})
			if i >= 0 && hasAll(ceiling.Features, level.Features) {
				slot := Slot{Bundle: index.Bundles[i], Dir: path.Join(native, row.folder)}
				if level.Name != row.level {
					warn(
						"warning: %s gets level %s, which can be many times slower than %s on the CPUs that use it; "+
							"build %s/cpu/%[3]s",
						slot.Dir, level.Name, row.level, platform,
					)
				}
				slots = append(slots, slot)
				break
			}
		}
	}
	return slots
}

// selfContainedSlots places an imported build that has all of ggml in it. One for the CPU goes into each folder whose
// CPUs can run it.
func selfContainedSlots(bundle bundles.Bundle, native string) []Slot {
	if bundle.Backend != matrix.CPU {
		return []Slot{{Bundle: bundle, Dir: path.Join(native, string(bundle.Backend))}}
	}
	if platforms.Of(bundle.Platform).Arch.Go != "amd64" {
		return []Slot{{Bundle: bundle, Dir: native}}
	}
	var needed []string
	for _, requirement := range bundle.Requires {
		if requirement.Type == bundles.RequireCPUFeatures {
			needed = requirement.Names
		}
	}
	var slots []Slot
	for _, row := range levelFolders {
		if hasAll(levelNamed(bundle.Platform, row.level).Features, needed) {
			slots = append(slots, Slot{Bundle: bundle, Dir: path.Join(native, row.folder)})
		}
	}
	return slots
}

func levelNamed(platform matrix.Platform, name string) matrix.Level {
	levels := matrix.Levels(platform)
	return levels[slices.IndexFunc(levels, func(l matrix.Level) bool { return l.Name == name })]
}

func hasAll(features, needed []string) bool {
	return !slices.ContainsFunc(needed, func(feature string) bool { return !slices.Contains(features, feature) })
}
