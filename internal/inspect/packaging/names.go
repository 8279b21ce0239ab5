package packaging

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

// archWords maps the usual names of an architecture to Go's, as package binfile gives them.
var archWords = map[string]string{
	"amd64":       "amd64",
	"x64":         "amd64",
	"win64":       "amd64",
	"arm64":       "arm64",
	"aarch64":     "arm64",
	"x86":         "386",
	"i386":        "386",
	"i586":        "386",
	"i686":        "386",
	"ia32":        "386",
	"arm":         "arm",
	"armv6":       "arm",
	"armv7":       "arm",
	"armv7l":      "arm",
	"armv7a":      "arm",
	"armhf":       "arm",
	"armel":       "arm",
	"armeabi":     "arm",
	"riscv64":     "riscv64",
	"ppc64":       "ppc64",
	"ppc64le":     "ppc64",
	"ppc64el":     "ppc64",
	"s390x":       "s390x",
	"loong64":     "loong64",
	"loongarch64": "loong64",
}

var twoWordArchs = strings.NewReplacer("x86_64", "amd64", "x86-64", "amd64", "aarch_64", "arm64", "arm_64",
	"arm64", "arm-64", "arm64")

func words(name string, inWord func(rune) bool) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !inWord(r) })
}

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r == '+' }

func isAlphanumeric(r rune) bool { return r >= 'a' && r <= 'z' || r >= '0' && r <= '9' }

// ArchsIn returns the architectures that a name such as "linux-x86-64", "arm64-v8a" or "app-win-x64.zip" states.
func ArchsIn(name string) []string {
	var archs []string
	for _, word := range words(twoWordArchs.Replace(strings.ToLower(name)), isAlphanumeric) {
		if arch := archWords[word]; arch != "" && !slices.Contains(archs, arch) {
			archs = append(archs, arch)
		}
	}
	return archs
}

// otherNames gives, by a library's first word, the packages that have it under another name.
var otherNames = map[string]base.Globs{
	"z": {
		"*zlib*",
	},
	"bz":     {"bzip2"},
	"lzma":   {"xz"},
	"ssl":    {"openssl*"},
	"crypto": {"openssl*", "libssl*"},
	"stdc++": {"libstdcxx*"},
	"c++":    {"libcxx"},
	// conda's libgcc depends on an OpenMP runtime.
	"gomp":      {"*openmp*", "libgcc", "libgcc-ng"},
	"omp":       {"*openmp*"},
	"iomp":      {"*openmp*"},
	"vcruntime": vcPackages,
	"msvcp":     vcPackages,
	"vcomp":     vcPackages,
	"concrt":    vcPackages,
	"cudart":    {"nvidia?cuda?runtime*"},
	"c":         {"torch", "libtorch", "pytorch"},
}

var vcPackages = base.Globs{"vc", "vc14_runtime", "vs20*_runtime", "msvc-runtime"}

// Supplier returns the dependency that is named like a library, or "".
// Names are all that can be known without that package.
func (p *Package) Supplier(library string) string {
	if len(p.Depends) == 0 {
		return ""
	}
	own := words(strings.TrimPrefix(strings.ToLower(path.Base(library)), "lib"), isLetter)
	if len(own) == 0 {
		return ""
	}
	for _, name := range p.Depends {
		if otherNames[own[0]].Match(name) {
			return name
		}
		// An RPM package names the library itself.
		if strings.Contains(name, ".so") {
			if name == library {
				return name
			}
			continue
		}
		for _, word := range words(strings.ToLower(name), isLetter) {
			word = strings.TrimPrefix(word, "lib")
			// A long word also covers a family, as cublas does cublasLt.
			if word == own[0] || len(word) > 4 && strings.HasPrefix(own[0], word) {
				return name
			}
		}
	}
	return ""
}
