package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func checkLevels(s subject, out *findings) {
	for _, l := range s.loaded.all {
		code, ours := l.file.Code[l.File.Arch]
		if !ours || l.file.Origin == inventory.Companion || s.loaded.first[l.File].Library != l.Library {
			continue
		}
		if code.Err != nil {
			out.note("the CPU level of %s was not checked: %v", l.file.Path, code.Err)
			continue
		}
		out.note("CPU levels were checked statically, by decoding the code of ggml's libraries; no emulator ran")
		if code.Embedded {
			out.note("where ggml is linked into another file, only the code around its assertions was decoded")
		}
		guarded := slices.DeleteFunc(code.Usage.Beyond(givenFeatures(l)), func(feature string) bool {
			return !slices.Contains(code.Guarded, feature)
		})
		if len(guarded) > 0 && l.File.Arch == "arm64" {
			out.note("%s tests the CPU before it uses %s, so that is not counted as a need",
				l.file.Path, strings.Join(guarded, ", "))
		}
		p, declared := s.host.promiseOf(l)
		allowed := slices.Concat(p.features, givenFeatures(l))
		beyond := code.Usage.Beyond(allowed)
		if !declared {
			checkRareFeatures(s, out, l)
		}
		if !declared || len(beyond) == 0 {
			continue
		}
		slices.SortStableFunc(beyond, func(a, b string) int {
			return cmp.Compare(code.Usage[b].Count, code.Usage[a].Count)
		})
		use := code.Usage[beyond[0]]
		// Few PCs have AVX-512, so nobody asks for it by design without saying so.
		mild := p.guessed && !slices.Contains(beyond, "avx512f") || len(code.Needed(allowed)) == 0
		effect := "A CPU without that dies of an illegal instruction. Build with GGML_NATIVE=OFF and no -march flag."
		if len(code.Needed(allowed)) == 0 {
			effect = "That code seems to run only after a test of the CPU."
		}
		finding := out.flag(RuleCPULevel, l.file.Path, beyond[0],
			"%s holds %s code (%s of %s, the first at address %#x), but %s. %s",
			l.file.Path, strings.Join(beyond, ", "), count(use.Count, "instruction"), beyond[0], use.Address, p.source,
			effect)
		finding.Cause = strings.Join(beyond, " ")
		finding.warnIf(mild)
	}
}

// platform returns the platform whose levels the library is held to.
// On a system that ggmlpack does not build for, such as iOS, those are the levels of Linux on the same CPU.
func (l loadedLibrary) platform() matrix.Platform {
	return matrix.Platform(
		cmp.Or(platforms.Of(platformName(l.process.System, l.File)).Name, "linux-"+archName(l.File.Arch)),
	)
}

func givenFeatures(l loadedLibrary) []string { return needs.GivenFeatures(string(l.process.System)) }

// statedFeatures returns the features of the x86-64 level that a file tells glibc to insist on.
func statedFeatures(file *binfile.File) []string {
	var features []string
	if file.X86Level >= 2 {
		features = append(features, "sse4.2")
	}
	if file.X86Level >= 3 {
		features = append(features, "avx", "avx2", "bmi2", "f16c", "fma")
	}
	if file.X86Level >= 4 {
		features = append(features, "avx512f")
	}
	return features
}

func describeCPU(features []string) string {
	if len(features) == 0 {
		return "any CPU"
	}
	return "CPUs with " + strings.Join(features, " ")
}

// cpuRequirement returns what the files that every host loads ask of its CPU.
func cpuRequirement(s subject, loads []loadedLibrary) []bundles.Requirement {
	var features []string
	for _, l := range loads {
		_, oneOfSeveral := levelOf(l.platform(), l.file)
		if !oneOfSeveral && s.files.listings[l.file.Path].part.Kind != bundles.KindLevel {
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
