package cuda

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// blasFiles are the functions of cuBLAS that ggml calls, and the CMake code that compiles them into its module.
//
//go:embed blas/*.h blas/*.cpp blas/*.cu blas/*.cuh blas/*.cmake
var blasFiles embed.FS

// oldestBuiltIn is the lowest compute capability that the kernels in blas/ compile for.
const oldestBuiltIn = 80

func hasBuiltInBLAS(target string) bool { return capability(target) >= oldestBuiltIn }

var cutlass = recipes.Headers{
	Option: "CUTLASS_ROOT",
	SDK: recipes.SDK{
		Name:     "CUTLASS",
		Locked:   []string{"cutlass"},
		Variable: "CUTLASS_PATH",
		Markers:  [][]string{{"include/cutlass/version.h"}},
		Remedy:   "build with `cublas: bundled`",
	},
}

// withoutOldTargets is for a release that has no cuBLAS. It drops old targets from the defaults, and refuses named ones.
func withoutOldTargets(architectures []string, named bool) ([]string, error) {
	isOld := func(target string) bool { return !hasBuiltInBLAS(target) }
	if i := slices.IndexFunc(architectures, isOld); i >= 0 && named {
		return nil, fmt.Errorf("the GPU target %s needs cuBLAS, as all below sm_%d do; "+
			"leave it out, or change `cublas: none` to `on-demand`", architectures[i], oldestBuiltIn)
	}
	return slices.DeleteFunc(architectures, isOld), nil
}

// useBuiltInBLAS makes a module that does not import cuBLAS. It is the same for on-demand and none.
func (r Recipe) useBuiltInBLAS(module *recipes.Module, target recipes.Target) error {
	code, err := blasCMake()
	if err != nil {
		return err
	}
	module.CMake += code
	module.Headers = &cutlass
	module.Hints = map[string]string{
		`(undefined|unresolved).*\bcublas[A-Z]`: "the module's built-in BLAS lacks a function of cuBLAS that this ggml " +
			"calls; build it with `cublas: bundled`",
	}
	cudart, cublas := r.libraries(target.Platform)
	module.Runtime = []string{cudart}
	if target.CuBLAS == recipes.CuBLASOnDemand {
		module.OnDemand = &recipes.OnDemand{Name: "cublas", Libraries: []string{cublas}, Spares: hasBuiltInBLAS}
	}
	return nil
}

// libraries returns the names by which a module imports cudart and cuBLAS.
func (r Recipe) libraries(platform matrix.Platform) (cudart, cublas string) {
	if platform == matrix.WinX64 {
		return r.spell("cudart64_#.dll"), r.spell("cublas64_#.dll")
	}
	return r.spell("libcudart.so.#"), r.spell("libcublas.so.#")
}

// writeFile leaves a file alone if it has that content, so Ninja does not compile it again.
const writeFile = `file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/ggmlpack-blas/%s" @ONLY CONTENT [==[
%s]==])
`

// blasCMake returns code that writes blasFiles into the build folder and uses them. So the part's key covers them.
func blasCMake() (string, error) {
	entries, err := fs.ReadDir(blasFiles, "blas")
	if err != nil {
		return "", err
	}
	var code strings.Builder
	for _, entry := range entries {
		text, err := fs.ReadFile(blasFiles, "blas/"+entry.Name())
		if err != nil {
			return "", err
		}
		// A checkout on Windows may have other line ends, which must not change the key.
		fmt.Fprintf(&code, writeFile, entry.Name(), strings.ReplaceAll(string(text), "\r\n", "\n"))
	}
	code.WriteString(`include("${CMAKE_BINARY_DIR}/ggmlpack-blas/blas.cmake")` + "\n")
	return code.String(), nil
}
