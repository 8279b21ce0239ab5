package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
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

func checkLevels(c *loadContext) {
	for _, l := range c.loads {
		code, ours := l.file.Code[l.File.Arch]
		if !ours || l.file.Origin == inventory.Companion || c.first[l.File].Library != l.Library {
			continue
		}
		if code.Err != nil {
			c.report.Notes = append(c.report.Notes,
				fmt.Sprintf("the CPU level of %s was not checked: %v", l.file.Path, code.Err))
			continue
		}
		c.report.Notes = append(c.report.Notes,
			"CPU levels were checked statically, by decoding the code of ggml's libraries; no emulator ran")
		if code.Embedded {
			c.report.Notes = append(c.report.Notes,
				"where ggml is linked into another file, only the code around its assertions was decoded")
		}
		if guarded := slices.DeleteFunc(
			code.Usage.Beyond(givenFeatures(l)),
			func(f string) bool { return !slices.Contains(code.Guarded, f) },
		); len(guarded) > 0 &&
			l.File.Arch == "arm64" {
			c.report.Notes = append(
				c.report.Notes,
				fmt.Sprintf("%s tests the CPU before it uses %s, so that is not counted as a need",
					l.file.Path, strings.Join(guarded, ", ")),
			)
		}
		p, declared := c.promiseOf(l)
		allowed := slices.Concat(p.features, givenFeatures(l))
		beyond := code.Usage.Beyond(allowed)
		if !declared || len(beyond) == 0 {
			continue
		}
		slices.SortStableFunc(
			beyond,
			func(a, b string) int { return cmp.Compare(code.Usage[b].Count, code.Usage[a].Count) },
		)
		use := code.Usage[beyond[0]]
		// Few PCs have AVX-512, so nobody asks for it by design without saying so.
		mild := p.guessed && !slices.Contains(beyond, "avx512f") || len(code.Needed(allowed)) == 0
		effect := "A CPU without that dies of an illegal instruction. Build with GGML_NATIVE=OFF and no -march flag."
		if len(code.Needed(allowed)) == 0 {
			effect = "That code seems to run only after a test of the CPU."
		}
		c.flag(
			RuleCPULevel,
			l.file.Path,
			beyond[0],
			"%s holds %s code (%s of %s, the first at address %#x), but %s. %s",
			l.file.Path,
			strings.Join(beyond, ", "),
			count(use.Count, "instruction"),
			beyond[0],
			use.Address,
			p.source,
			effect,
		).
			because(strings.Join(beyond, " ")).warnIf(mild)
	}
}

// platform returns the platform whose levels the library is held to.
// On a system that ggmlpack does not build for, such as iOS, those are the levels of Linux on the same CPU.
func (l loadedLibrary) platform() matrix.Platform {
	return matrix.Platform(
		cmp.Or(platforms.Of(platformName(l.process.System, l.File)).Name, "linux-"+archName(l.File.Arch)),
	)
}

// givenFeatures returns what every machine that runs a system has, and its compilers assume.
func givenFeatures(l loadedLibrary) []string {
	if l.process.System == systems.Darwin {
		return []string{"sse4.2", "dotprod", "fp16"}
	}
	return nil
}

// statedFeatures returns the features of the x86-64 level that a file tells glibc to insist on.
func statedFeatures(file *binfile.File) []string {
	return strings.Fields(
		strings.Join([]string{"", "", "sse4.2", "avx avx2 bmi2 f16c fma", "avx512f"}[:file.X86Level+1], " "),
	)
}

func (c *loadContext) promiseOf(l loadedLibrary) (levelPromise, bool) {
	platform := l.platform()
	lowest := matrix.Levels(platform)[0]
	listed, ours := c.listings[l.file.Path]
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
	if level, ok := findLevel(platform, c.baseline.level); ok {
		return levelPromise{features: level.Features, source: "the baseline is level " + level.Name}, true
	}
	for _, folder := range slices.Backward(strings.Split(l.file.Folder(), "/")) {
		if level, ok := findLevel(platform,
			folder); ok &&
			!slices.Contains([]string{"x64", "amd64", "x86_64", "x86-64"}, strings.ToLower(folder)) {
			return levelPromise{
				features: folderFeatures(level, folder),
				source:   "its folder promises level " + level.Name,
			}, true
		}
	}
	return c.promiseOfNeighbours(l, platform)
}

// folderFeatures widens a level to what folders of its usual name hold: builds for "avx512" switch on its later extensions too.
func folderFeatures(level matrix.Level, folder string) []string {
	if strings.EqualFold(folder, "avx512") {
		return append(slices.Clone(level.Features), "avx512vbmi", "avx512vnni")
	}
	return level.Features
}

// promiseOfNeighbours holds a file to the lowest CPU module that it would be loaded with.
// A CPU module that is built for one machine and does not say so promises nothing; its features are listed as a requirement.
func (c *loadContext) promiseOfNeighbours(l loadedLibrary, platform matrix.Platform) (levelPromise, bool) {
	lowest := levelPromise{
		features: matrix.Levels(platform)[0].Features,
		source:   "nothing says that it needs such a CPU",
		guessed:  true,
	}
	if name := stem(l.file.Name()); strings.HasPrefix(name, "ggml-cpu") || l.file.Code[l.File.Arch].Embedded ||
		l.file.Binary.Exports("ggml_graph_compute") || l.file.Binary.Exports("_ggml_graph_compute") {
		return lowest, false
	}
	rank := 0
	for _, other := range c.tree.In(l.file.Folder()) {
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

func describeCPU(features []string) string {
	if len(features) == 0 {
		return "any CPU"
	}
	return "CPUs with " + strings.Join(features, " ")
}

// cpuRequirement returns what the files that every host loads ask of its CPU.
func (c *loadContext) cpuRequirement(loads []loadedLibrary) []bundles.Requirement {
	var features []string
	for _, l := range loads {
		_, oneOfSeveral := levelOf(l.platform(), l.file)
		if !oneOfSeveral && c.listings[l.file.Path].part.Kind != bundles.KindLevel {
			code := l.file.Code[l.File.Arch]
			features = slices.Concat(features, code.Needed(givenFeatures(l)), statedFeatures(l.File))
		}
	}
	if len(features) == 0 {
		return nil
	}
	slices.Sort(features)
	return []bundles.Requirement{{Type: bundles.RequireCPUFeatures, Names: slices.Compact(features)}}
}
