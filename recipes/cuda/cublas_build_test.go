package cuda_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// withCuBLAS returns a cut-down configuration with that setting.
func withCuBLAS(t *testing.T, cublas, gpuTargets string, files ...string) string {
	t.Helper()
	config := cutDown(t, gpuTargets, files...)
	return testlibs.Write(t, config, append(testlibs.Read(t, config), "cublas: "+cublas+"\n"...))
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	return string(testlibs.Read(t, filepath.Join("testdata", name)))
}

func TestEveryCallOfTheLockedGGMLIsBuiltIn(t *testing.T) {
	testkit.Slow(t)
	cache, err := fsutil.CacheRoot()
	testlibs.Must(t, err)
	tree, err := source.Get(t.Context(), source.Request{Cache: cache})
	testlibs.Must(t, err)
	defined := string(testlibs.Read(t, "blas/cublas.cpp")) + string(testlibs.Read(t, "blas/cublas_lt.cpp"))
	call := regexp.MustCompile(`(?m)^[^/\n]*?\b(cublas[A-Z]\w+)\(`)
	calls := 0
	for _, name := range tree.Files() {
		if !strings.HasPrefix(name, "src/ggml-cuda/") || strings.Contains(name, "/vendors/") {
			continue
		}
		code, err := tree.ReadFile(name)
		testlibs.Must(t, err)
		for _, match := range call.FindAllSubmatch(code, -1) {
			calls++
			function := string(match[1])
			if !strings.Contains(defined, function+"(") && !strings.Contains(defined, function+"_v2(") {
				t.Errorf("%s calls %s", name, function)
			}
		}
	}
	if calls < 25 {
		t.Errorf("only %d calls were found", calls)
	}
}

// onPlatform holds what differs between the tests of one installed module for Linux and for Windows.
type onPlatform struct {
	target testlibs.Target
	// cudart also names the driver.
	cudart, cublas []string
	run            func(arguments ...string) *exec.Cmd
}

// checkDispatch runs the module with NVIDIA's real cuBLAS, with stand-ins that show each call, and with none.
func (p onPlatform) checkDispatch(t *testing.T, dir string) {
	t.Helper()
	replace := func(names []string, standIn string) {
		library := p.target.Library(t, filepath.Join(t.TempDir(), names[0]), testdata(t, standIn))
		for _, name := range names {
			testlibs.Must(t, os.RemoveAll(filepath.Join(dir, name)))
			testlibs.Copy(t, filepath.Join(dir, name), library)
		}
	}
	multiply := func(ptxVersion string) testkit.Result {
		cmd := p.run("multiply")
		cmd.Env = append(cmd.Environ(), "PTX_VERSION="+ptxVersion)
		return testkit.Exec(t, cmd)
	}
	replace(p.cudart[1:], "standin-cudart.c")
	testkit.Exec(t, p.run()).Want(t, 0, "using cublas")

	replace(p.cudart, "standin-cudart.c")
	replace(p.cublas, "standin-cublas.c")
	multiply("75").Want(t, 0, "using cublas", "cuBLAS has 3 of 200x70x32, stride 1099511627776",
		"product: NVIDIA's success", "1 algorithms for FP8")

	// Half of cuBLAS is none.
	testlibs.Must(t, os.Remove(filepath.Join(dir, p.cublas[1])))
	multiply("90").Want(t, 0, "using built-in", "in full precision: the CUDA module cannot make this call",
		"24 blocks for 3 of 200x70x32, stride 1099511627776", "product: success", "0 algorithms for FP8")
	multiply("75").Want(t, 0, "product: this card runs code for a target below sm_80")
}

func TestLinuxModuleWithCuBLASOnDemand(t *testing.T) {
	testkit.Full(t)
	dist := testkit.Release(
		t,
		"linux-x64/cuda13/x64",
		"--config",
		withCuBLAS(t, "on-demand", "sm_75, sm_90", "product.cu"),
	)
	checkOnDemandPart(t, dist, "linux-x64/cuda13")
	dir := installed(t, dist, "linux-x64")
	module := filepath.Join(dir, "libggml-cuda.so")
	file, err := elf.Open(module)
	testlibs.Must(t, err)
	defer file.Close()
	names, err := file.ImportedLibraries()
	testlibs.Must(t, err)
	symbols, err := file.DynamicSymbols()
	testlibs.Must(t, err)
	for _, symbol := range symbols {
		names = append(names, symbol.Name)
	}
	for _, name := range names {
		if strings.HasPrefix(strings.TrimPrefix(name, "lib"), "cublas") {
			t.Errorf("the module imports or exports %s", name)
		}
	}
	program := testkit.Compile(t, "gcc", filepath.Join(t.TempDir(), "multiplier"), testdata(t, "multiplier.c"), "-ldl")
	onPlatform{
		target: testlibs.Linux,
		cudart: []string{"libcudart.so.13", "libcuda.so.1"},
		cublas: []string{"libcublas.so.13", "libcublasLt.so.13"},
		run: func(arguments ...string) *exec.Cmd {
			return exec.CommandContext(t.Context(), program, append([]string{module}, arguments...)...)
		},
	}.checkDispatch(t, dir)
}

func TestWindowsModuleWithCuBLASOnDemand(t *testing.T) {
	testkit.Full(t)
	testkit.Need(t, "wine")
	dist := testkit.Release(t, "win-x64/cuda13/x64", "--config", withCuBLAS(t, "on-demand", "sm_75, sm_90", "product.cu"))
	checkOnDemandPart(t, dist, "win-x64/cuda13")
	dir := installed(t, dist, "win-x64")
	tables := testlibs.Command(t, "x86_64-w64-mingw32-objdump", "-p", filepath.Join(dir, "ggml-cuda.dll"))
	if name := regexp.MustCompile(`[ \t]cublas\w+`).FindString(tables); name != "" {
		t.Errorf("the module imports or exports%s", name)
	}
	cache, err := fsutil.CacheRoot()
	testlibs.Must(t, err)
	wine, err := emulate.New(t.Context(), cache, matrix.WinX64, "")
	testlibs.Must(t, err)
	program := testkit.Compile(t, "x86_64-w64-mingw32-gcc", filepath.Join(dir, "open.exe"), testdata(t, "multiplier.c"))
	onPlatform{
		target: testlibs.Windows,
		cudart: []string{"cudart64_13.dll", "nvcuda.dll"},
		cublas: []string{"cublas64_13.dll", "cublasLt64_13.dll"},
		run: func(arguments ...string) *exec.Cmd {
			return wine.Command(t.Context(), "", program, append([]string{"ggml-cuda.dll"}, arguments...)...)
		},
	}.checkDispatch(t, dir)
}

func checkOnDemandPart(t *testing.T, dist, module string) {
	t.Helper()
	built, err := release.Open(dist)
	testlibs.Must(t, err)
	part, _ := built.Index.Part(module + "/cublas")
	if part.OnDemand == nil || len(part.OnDemand.Targets) != 1 || part.OnDemand.Targets[0].Name != "sm_90" {
		t.Errorf("cuBLAS's part is marked %+v, want it on demand for sm_90 alone", part.OnDemand)
	}
	hasCUTLASS := false
	for _, part := range built.Index.Parts {
		for _, file := range part.Files {
			hasCUTLASS = hasCUTLASS || part.ID == module && strings.Contains(file.Path, "/cutlass/LICENSE")
			isCuBLAS := file.Role == bundles.RoleLibrary && strings.Contains(file.Path, "cublas")
			if file.Role == bundles.RoleLibrary && isCuBLAS != (part.OnDemand != nil) {
				t.Errorf("%s is in %s", file.Path, part.ID)
			}
		}
	}
	if !hasCUTLASS {
		t.Error("the module lacks CUTLASS's licence")
	}
}

func TestNoPackageHoldsCuBLASWithNone(t *testing.T) {
	testkit.Full(t)
	config := withCuBLAS(t, "none", "sm_90", "product.cu")
	dist := testkit.Release(t, "linux-x64/cuda13/x64", "--config", config)
	if index := string(
		testlibs.Read(t, filepath.Join(dist, bundles.IndexFile)),
	); strings.Contains(
		index,
		"libcublas.so",
	) {
		t.Error("the release holds cuBLAS")
	}
	const smallerThanCuBLAS = 20 << 20
	for _, format := range []string{"tar", "oci", "nuget", "wheel"} {
		out := t.TempDir()
		testkit.Ggmlpack(t, "pack", dist, "--config", config, "--format", format, "--out", out).Want(t, 0)
		var size int64
		testlibs.Must(t, filepath.Walk(out, func(_ string, info os.FileInfo, err error) error {
			if err == nil && info.Mode().IsRegular() {
				size += info.Size()
			}
			return err
		}))
		if size == 0 || size > smallerThanCuBLAS {
			t.Errorf("as %s, the release has %d bytes", format, size)
		}
	}
}

func TestAnImportThatIsNotBuiltInFailsTheBuild(t *testing.T) {
	testkit.Full(t)
	config := withCuBLAS(t, "none", "sm_90", "wrong-import.cu")
	testkit.Ggmlpack(t, "build", "linux-x64/cuda13/x64", "--config", config, "--out", t.TempDir()).
		Want(t, 1, "cublasSdot_v2", "build it with `cublas: bundled`")
}

// This needs the machine's own toolkit, and a card of sm_80 or later.
func TestBuiltInBLASAgreesWithDoublePrecision(t *testing.T) {
	testkit.Full(t)
	nvcc, err := exec.LookPath("nvcc")
	testkit.Only(t, err == nil && exec.CommandContext(t.Context(), "nvidia-smi").Run() == nil, "it needs an NVIDIA card")
	host, err := filepath.Glob("blas/*.cpp")
	testlibs.Must(t, err)
	program := filepath.Join(t.TempDir(), "accuracy")
	arguments := []string{
		"-O3", "-std=c++17", "-use_fast_math", "-arch=native", "-I", filepath.Join(lockedToolkit(t, "cutlass"), "include"),
		"-o", program, "testdata/accuracy.cu", "blas/multiply.cu", "blas/solve.cu",
	}
	testkit.Exec(t, exec.CommandContext(t.Context(), nvcc, append(arguments, host...)...)).Want(t, 0)
	testkit.Exec(t, exec.CommandContext(t.Context(), program)).Want(t, 0, "using built-in", "1479 of 1479 cases passed")
}
