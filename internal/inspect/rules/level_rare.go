package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// rareFeatures are those that most machines of their architecture lack. A build gets them from the machine it ran on.
var rareFeatures = []string{"avx512f", "avxvnni", "i8mm", "sve", "sme"}

// namesRareCPU matches the words by which a name tells users that a build is for such a CPU.
var namesRareCPU = regexp.MustCompile(`(?i)avx[-_]?512|vnni|x86[-_]64[-_]?v4|microarch|skylake|[a-z]lake|sapphire|` +
	`zen[45]|i8mm|armv(8[._][2-9]|9)|graviton|(^|[^a-z])(sve2?|sme|amx)([^a-z]|$)`)

// checkRareFeatures finds a CPU backend that states no level, and that needs what most CPUs lack.
func checkRareFeatures(s subject, out *findings, l loadedLibrary) {
	rare := rareNeeds(l)
	p := s.files.packageOf(l.file)
	names := slices.Concat([]string{s.files.tree.Name, l.file.Path, p.Name}, p.Depends)
	if len(rare) == 0 || slices.ContainsFunc(names, namesRareCPU.MatchString) {
		return
	}
	// The application may choose between this build and another.
	hasAlternative := slices.ContainsFunc(s.loaded.all, func(other loadedLibrary) bool {
		return other.File.Arch == l.File.Arch && other.process.System == l.process.System &&
			other.File.Kind == l.File.Kind && holdsCPUBackend(other) && len(rareNeeds(other)) == 0
	})
	use := l.file.Code[l.File.Arch].Usage[rare[0]]
	finding := out.flag(RuleCPULevel, l.file.Path, rare[0],
		"%s holds %s code (%s of %s, the first at address %#x), which most CPUs do not run, and nothing says so. "+
			"They die of an illegal instruction. Build with GGML_NATIVE=OFF, or with GGML_CPU_ALL_VARIANTS.",
		l.file.Path, strings.Join(rare, ", "), count(use.Count, "instruction"), rare[0], use.Address)
	finding.Cause = strings.Join(rare, " ")
	// An installer puts a package on every machine of its platform. Loose files may be meant for one.
	finding.warnIf(hasAlternative || p.Root == "")
}

func rareNeeds(l loadedLibrary) []string {
	needed := l.file.Code[l.File.Arch].Needed(givenFeatures(l))
	if l.process.System == systems.Windows {
		// Today's PCs with Arm have it, and ggml's own builds for them count on it.
		needed = slices.DeleteFunc(needed, func(feature string) bool { return feature == "i8mm" })
	}
	return slices.DeleteFunc(slices.Clone(rareFeatures), func(rare string) bool { return !slices.Contains(needed, rare) })
}

// holdsCPUBackend reports a CPU module, or a file that has ggml's CPU code linked in.
func holdsCPUBackend(l loadedLibrary) bool {
	return strings.HasPrefix(stem(l.file.Name()), "ggml-cpu") || l.file.Code[l.File.Arch].Embedded ||
		l.file.Binary.Exports("ggml_graph_compute") || l.file.Binary.Exports("_ggml_graph_compute")
}
