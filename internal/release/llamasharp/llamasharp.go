// Package llamasharp places linked bundles in the folders where LLamaSharp looks.
package llamasharp

import (
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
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

// searched are the backends whose folders LLamaSharp finds by itself. The others are opened by path, each with its own CPU module.
var searched = []string{"cuda", "vulkan"}

// Slots lays out a release's linked bundles. A backend's folder holds the lowest level, which is only a fallback:
// LLamaSharp first opens the CPU module of the best folder. warn hears of each folder that gets a lower level than its own.
func Slots(index *bundles.Index, warn func(format string, args ...any)) ([]Slot, error) {
	var slots, left []Slot
	for _, bundle := range index.Bundles {
		native := path.Join("runtimes", string(bundle.Platform), "native")
		// The index lists a backend's linked bundles from the lowest level up.
		placed := slices.ContainsFunc(
			slices.Concat(slots, left),
			func(s Slot) bool { return s.Bundle.Platform == bundle.Platform && s.Bundle.Backend == bundle.Backend },
		)
		switch {
		case !bundle.IsLinked() || placed:
		case slices.Contains(searched, bundle.Backend.Family()) && slices.ContainsFunc(index.PartsOf(bundle), func(p bundles.Part) bool { return p.Core != "" }):
			warn(
				"warning: %s/%s is left out: it rests on a second core, and LLamaSharp would load it with the first core's CPU module",
				bundle.Platform,
				bundle.Backend,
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
			"LLamaSharp needs linked bundles, and the release has none that it can use; set `linked: true` in ggmlpack.yaml, and build a level up to skylakex",
		)
	}
	return slots, nil
}

// levelSlots gives each folder the best built level that its CPUs run, as LLamaSharp may look in no other.
func levelSlots(index *bundles.Index, platform matrix.Platform, native string, warn func(string, ...any)) []Slot {
	levels := matrix.Levels(platform)
	var slots []Slot
	for _, row := range levelFolders {
		ceiling := levels[slices.IndexFunc(levels, func(l matrix.Level) bool { return l.Name == row.level })]
		for _, level := range slices.Backward(levels) {
			i := slices.IndexFunc(index.Bundles, func(b bundles.Bundle) bool {
				return b.Platform == platform && b.Backend == matrix.CPU && b.Variant == bundles.Linked+"-"+level.Name
			})
			if i >= 0 &&
				!slices.ContainsFunc(level.Features, func(f string) bool { return !slices.Contains(ceiling.Features, f) }) {
				slot := Slot{Bundle: index.Bundles[i], Dir: path.Join(native, row.folder)}
				if level.Name != row.level {
					warn(
						"warning: %s gets level %s, which can be many times slower than %s on the CPUs that use it; build %s/cpu/%[3]s",
						slot.Dir,
						level.Name,
						row.level,
						platform,
					)
				}
				slots = append(slots, slot)
				break
			}
		}
	}
	return slots
}
