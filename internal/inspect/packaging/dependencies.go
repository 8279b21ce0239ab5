package packaging

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

// otherNames gives, by a library's first word, the packages that have it under another name.
var otherNames = map[string]base.Globs{
	"z":      {"*zlib*"},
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
	"dnnl":      {"onednn*"},
	"svml":      intelCompilerPackages,
	"imf":       intelCompilerPackages,
	"intlc":     intelCompilerPackages,
	"irng":      intelCompilerPackages,
	"mmd":       intelCompilerPackages,
}

var (
	vcPackages            = base.Globs{"vc", "vc14_runtime", "vs20*_runtime", "msvc?runtime"}
	intelCompilerPackages = base.Globs{"intel?cmplr?lib?rt", "intel?sycl?rt", "dpcpp?cpp?rt"}
)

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

// toolkits gives, by a backend's family, the packages that depend on that vendor's whole runtime.
var toolkits = map[string]base.Globs{
	"cuda": {"cuda?toolkit", "torch", "libtorch?cuda*", "torchsharp?cuda*", "cupy?cuda*"},
	"hip":  {"rocm", "rocm?sdk*"},
	"sycl": {"dpcpp?cpp?rt", "mkl?dpcpp", "intel?sycl?rt", "onemkl?sycl*"},
}

// withoutGGML are common dependencies that are known to hold no ggml.
var withoutGGML = base.ParseGlobs(`numpy scipy torch transformers accelerate sentencepiece protobuf gguf pillow jinja2
	diskcache requests tqdm pyyaml packaging setuptools cffi platformdirs pydantic* typing?extensions huggingface?hub
	nvidia?* intel?* node-addon-api node-gyp* bindings cmake-js system.* microsoft.* newtonsoft.*
	*:jna *:junit* *:slf4j*`)

var ggmlFamily = regexp.MustCompile(`(?i)(^|^lib|[-_])(ggml|llama|whisper|mtmd|stable-diffusion)([-_.]|$)`)

// PossibleSupplier returns a dependency that may bring a library though it is not named like it, or "".
// vendor is the family of the backend whose runtime has the library, such as "cuda", or "".
func (p *Package) PossibleSupplier(library, vendor string) string {
	for _, name := range p.Depends {
		lower := strings.ToLower(name)
		sibling := projectOf(name) != "" && projectOf(name) == projectOf(p.Name)
		var possible bool
		switch {
		case p.Managed:
			// A system's packages depend on each other many levels deep.
			possible = true
		case vendor != "":
			// A project's main package does not hold a GPU's runtime.
			forGPU := strings.Contains(lower, vendor) || strings.Contains(lower, "runtime")
			possible = toolkits[vendor].Match(name) || sibling && forGPU
		default:
			possible = sibling || ggmlFamily.MatchString(path.Base(library)) && !withoutGGML.Match(name)
		}
		if possible {
			return name
		}
	}
	return ""
}

// genericWords start the names of unrelated packages.
var genericWords = []string{"python", "py", "node", "org", "com", "io", "net", "github", "microsoft", "system"}

// projectOf returns the first telling word of a package's name: "acme" for acme-cuda, @acme/linux and com.acme:core.
func projectOf(name string) string {
	for _, word := range words(strings.ToLower(name), isAlphanumeric) {
		if !slices.Contains(genericWords, word) {
			return word
		}
	}
	return ""
}
