package rules

import (
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// levelPromise is what a file may ask of the CPU.
type levelPromise struct {
	features []string
	// source completes "..., but ...".
	source string
	// guessed is set where nothing declares a level, so that a breach may be by design.
	guessed bool
}

// promiseOf returns what a file may ask of the CPU, and whether anything limits that.
func (h *assumedHost) promiseOf(l loadedLibrary) (levelPromise, bool) {
	platform := l.platform()
	lowest := matrix.Levels(platform)[0]
	listed, ours := h.files.listings[l.file.Path]
	if ours && listed.part.Kind == bundles.KindLevel {
		stated := requirement(listed.part.Requires, bundles.RequireCPUFeatures).Names
		return levelPromise{
			features: stated,
			source:   "the index offers it as level " + listed.part.Level + ", for " + describeCPU(stated),
		}, true
	}
	if level, ok := levelOf(platform, l.file); ok {
		return levelPromise{features: level.Features, source: "its name promises level " + level.Name}, true
	}
	if ours {
		features := slices.Clone(lowest.Features)
		for _, bundle := range listed.bundles {
			features = append(features, requirement(bundle.Requires, bundles.RequireCPUFeatures).Names...)
		}
		return levelPromise{features: features, source: "it is loaded with every CPU level"}, true
	}
	if level, ok := findLevel(platform, h.baseline.level); ok {
		return levelPromise{features: level.Features, source: "the baseline is level " + level.Name}, true
	}
	for _, folder := range slices.Backward(strings.Split(l.file.Folder(), "/")) {
		level, ok := findLevel(platform, folder)
		namesArch := slices.Contains([]string{"x64", "amd64", "x86_64", "x86-64"}, strings.ToLower(folder))
		if ok && !namesArch {
			return levelPromise{
				features: folderFeatures(level, folder),
				source:   "its folder promises level " + level.Name,
			}, true
		}
	}
	return h.promiseOfNeighbours(l, platform)
}

// folderFeatures widens a level to what folders of its usual name hold: builds for "avx512" switch on its
// later extensions too.
func folderFeatures(level matrix.Level, folder string) []string {
	if strings.EqualFold(folder, "avx512") {
		return append(slices.Clone(level.Features), "avx512vbmi", "avx512vnni")
	}
	return level.Features
}

// promiseOfNeighbours holds a file to the lowest CPU module that it would be loaded with.
// A CPU module that is built for one machine and does not say so promises nothing; its features are listed
// as a requirement.
func (h *assumedHost) promiseOfNeighbours(l loadedLibrary, platform matrix.Platform) (levelPromise, bool) {
	lowest := levelPromise{
		features: matrix.Levels(platform)[0].Features,
		source:   "nothing says that it needs such a CPU",
		guessed:  true,
	}
	if holdsCPUBackend(l) {
		return lowest, false
	}
	rank := 0
	for _, other := range h.files.tree.In(l.file.Folder()) {
		if level, ok := levelOf(platform, other); ok && (rank == 0 || level.Rank < rank) {
			rank = level.Rank
			lowest = levelPromise{features: level.Features, source: "it is also loaded with " + other.Name()}
		}
		if rank == 0 && stem(other.Name()) == "ggml-cpu" && other.Code != nil {
			lowest.features = append(other.Code[l.File.Arch].Usage.Beyond(nil), "sse4.2")
		}
	}
	return lowest, true
}

// levelOf returns the level in a name such as libggml-cpu-haswell.so.
func levelOf(platform matrix.Platform, file *inventory.File) (matrix.Level, bool) {
	name, ok := strings.CutPrefix(stem(file.Name()), "ggml-cpu-")
	if !ok {
		return matrix.Level{}, false
	}
	return findLevel(platform, name)
}

func findLevel(platform matrix.Platform, name string) (matrix.Level, bool) {
	levels := platforms.Of(platform).Levels
	place := func() int {
		return slices.IndexFunc(levels, func(level platforms.Level) bool { return level.Name == name })
	}
	// Other spellings are rare, and slow to tell from names that are no level.
	if place() < 0 && name != "" {
		name, _ = matrix.ParseLevel(name)
	}
	if i := place(); i >= 0 {
		return matrix.Levels(platform)[i], true
	}
	return matrix.Level{}, false
}
