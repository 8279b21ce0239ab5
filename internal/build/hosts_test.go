//go:build linux && amd64

package build

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/launchers"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// describedHost plans for real ggml as another machine would, with scripts in place of that machine's tools.
type describedHost struct {
	*testing.T
	machine tools.Machine
	dir     string
	config  config.Config
}

// describeHost gives the machine a CPU of the named level, and no GPU.
func describeHost(t *testing.T, platform matrix.Platform, level string) *describedHost {
	t.Helper()
	testkit.Slow(t)
	levels := matrix.Levels(platform)
	features := levels[slices.IndexFunc(levels, func(l matrix.Level) bool { return l.Name == level })].Features
	h := &describedHost{
		T:       t,
		dir:     t.TempDir(),
		machine: tools.Machine{Platform: platform, Features: features, GPUs: map[matrix.Backend][]string{}},
		config:  config.Config{Name: "ggml", Toolchain: "system"},
	}
	h.script("bin/cmake", "echo cmake version 3.30.1")
	h.script("bin/ninja", "echo 1.12.0")
	t.Setenv("PATH", filepath.Join(h.dir, "bin")+":"+os.Getenv("PATH"))
	for _, name := range []string{"CC", "CXX", "GGMLPACK_VISUAL_STUDIO", "CUDA_PATH", "HIP_PATH"} {
		t.Setenv(name, "")
	}
	return h
}

func (h *describedHost) script(name, text string) {
	h.Helper()
	testkit.Write(h, h.dir, map[string]string{name: "#!/bin/sh\n" + text + "\n"})
	if err := os.Chmod(filepath.Join(h.dir, name), 0o755); err != nil {
		h.Fatal(err)
	}
}

func (h *describedHost) compiler(banner string) {
	h.script("bin/cc", "echo '"+banner+"'")
	h.script("bin/c++", "echo '"+banner+"'")
}

// sdk makes a folder of empty files, and points a variable at it.
func (h *describedHost) sdk(variable, files string) string {
	dir := h.TempDir()
	for name := range strings.FieldsSeq(files) {
		testkit.Write(h, dir, map[string]string{name: ""})
	}
	h.Setenv(variable, dir)
	return dir
}

// studio installs a Visual Studio with some toolsets, of which the first is its default. major is 17 for 2022.
func (h *describedHost) studio(major string, toolsets ...string) string {
	dir := filepath.Join(h.dir, "studios", major)
	scripts := "VC/Auxiliary/Build/"
	files := map[string]string{
		scripts + "vcvarsall.bat":                        "",
		scripts + "Microsoft.VCToolsVersion.default.txt": toolsets[0] + "\r\n",
	}
	for _, version := range toolsets {
		folder := "VC/Tools/MSVC/" + version
		files[folder+"/cl.exe"] = ""
		files[folder+"/clang-cl.exe"] = ""
		files[folder+"/include/vcruntime.h"] = ""
		files[scripts+"set-vcvars_ver="+version], _ = unicode.UTF16(
			unicode.LittleEndian,
			unicode.IgnoreBOM,
		).NewEncoder().String(
			"Path=" + dir + "/" + folder + "\r\nVCToolsVersion=" + version + "\r\n",
		)
	}
	files[scripts+"set>nul"] = files[scripts+"set-vcvars_ver="+toolsets[0]]
	h.script("bin/cmd", `[ -z "$VSINSTALLDIR" ] && cat "set$5"`)
	h.script("Microsoft Visual Studio/Installer/vswhere.exe",
		`only=$(echo "$*" | sed -n 's/.*-version \[\(..\).*/\1/p'); ls -dr '`+h.dir+`'/studios/$only*`)
	h.Setenv("ProgramFiles(x86)", h.dir)
	return testkit.Write(h, dir, files)
}

func (h *describedHost) builder(progress *ui.Progress) *Builder {
	h.Helper()
	b, err := newBuilder(&h.config, progress, h.machine, launchers.All())
	if err != nil {
		h.Fatal(err)
	}
	return b
}

// plan returns the outcome of a dry run: its status is 1 if it could not be carried out, and 2 if it could not be
// planned.
func (h *describedHost) plan(selectors ...string) testkit.Result {
	h.Helper()
	var said strings.Builder
	result, err := h.builder(ui.New(&said)).Run(h.Context(), Request{Selectors: selectors, DryRun: true})
	if err != nil {
		return testkit.Result{Args: selectors, Stderr: err.Error(), Status: 2}
	}
	for _, part := range result.Parts {
		said.WriteString(
			strings.Join(slices.Concat([]string{part.Part}, part.Levels, []string{string(part.Status), part.Reason}),
				" ") + "\n",
		)
	}
	outcome := testkit.Result{Args: selectors, Stdout: strings.Join(result.Commands, "\n"), Stderr: said.String()}
	if result.Err() != nil {
		outcome.Status = 1
	}
	return outcome
}

const (
	vulkanSDK = "bin/glslc include/vulkan/vulkan_core.h include/spirv/unified1/spirv.hpp"
	rocm      = "amdgcn/bitcode/ocml.bc include/hip/hip_version.h lib/cmake/hip/hip-config.cmake " +
		"lib/cmake/hipblas/hipblas-config-version.cmake lib/cmake/rocblas/rocblas-config-version.cmake"
)

func TestHostTakesTheBestLevelThatMSVCHas(t *testing.T) {
	for _, level := range []string{"zen4", "sapphirerapids"} {
		h := describeHost(t, matrix.WinX64, level)
		h.studio("17", "14.44.1")
		h.plan("host").Want(t, 0, "win-x64/cpu/x64 planned", "win-x64/cpu/icelake planned")
		h.plan("win-x64/cpu/"+level).Want(t, 1, "under MSVC")
	}
}

func TestAnOldGCCIsNotGivenNewLevels(t *testing.T) {
	h := describeHost(t, matrix.LinuxArm64, "armv9.2_2")
	h.compiler("c++ (Ubuntu 13.3.0-6ubuntu2~24.04) 13.3.0")
	h.plan("host").Want(t, 0, "armv8.6_2 planned")
	h.plan(
		"linux-arm64/*",
	).Want(t, 0, "armv8.6_2 planned",
		"linux-arm64/cpu armv9.2_1 armv9.2_2 skipped gcc 13 cannot compile for sme; set CC to gcc 14")
	for _, banner := range []string{"c++ (GCC) 14.2.1 20240912 (Red Hat 14.2.1-3)", "Ubuntu clang version 18.1.3 (1ubuntu1)"} {
		h.compiler(banner)
		h.plan("host").Want(t, 0, "armv9.2_2 planned")
	}
	h = describeHost(t, matrix.LinuxX64, "sapphirerapids")
	h.compiler("c++ (Debian 10.2.1-6) 10.2.1 20210110")
	h.plan("host").Want(t, 0, "zen4 planned")
}

func TestAMacSkipsOnlyAndroidsVulkan(t *testing.T) {
	h := describeHost(t, matrix.OSXArm64, "apple_m1")
	h.compiler("Apple clang version 17.0.0")
	h.sdk("VULKAN_SDK", vulkanSDK)
	testkit.Write(t, h.sdk("ANDROID_NDK_HOME", "toolchains/llvm/prebuilt/darwin-x86_64/bin/clang"),
		map[string]string{"source.properties": "Pkg.Revision = 27.2.1"})
	h.plan(
		"all",
	).Want(t, 0, "osx-arm64/metal planned", "android-arm64/core planned",
		"skipped its sources are generated by a build of osx-arm64/vulkan")
	h.plan("android-arm64/vulkan").Want(t, 1, "build it on Linux")
}

func TestHostLeavesOutAGPUThatROCmHasNoKernelsFor(t *testing.T) {
	h := describeHost(t, matrix.LinuxX64, "zen4")
	h.sdk(
		"ROCM_PATH",
		rocm+" lib/librocblas.so.5 lib/rocblas/library/TensileLibrary_lazy_gfx1100.dat lib/rocblas/library/TensileLibrary_lazy_gfx1151.dat",
	)
	h.machine.GPUs[matrix.HIP] = []string{"gfx1100", "gfx1036"}
	h.plan(
		"host",
	).Want(t, 0, "-DCMAKE_HIP_ARCHITECTURES=gfx1100 ",
		"no kernels for this machine's gfx1036, which is left out")
	h.machine.GPUs[matrix.HIP] = []string{"gfx1151"}
	h.plan("host").Want(t, 0, "-DCMAKE_HIP_ARCHITECTURES=gfx1151 ")
	h.machine.GPUs[matrix.HIP] = []string{"gfx1036"}
	if got := h.plan("host").Want(t, 0, "hip is left out", "zen4"); strings.Contains(got.Stdout, "GGML_HIP=ON") {
		t.Error("hip is built for no GPU of this machine")
	}
	h.config.GPUTargets = map[matrix.Backend][]string{matrix.HIP: {"native"}}
	h.plan("host").Want(t, 2, "gfx1036", "name the targets")
}

func TestHostLeavesOutAGPUThatTheLockedROCmHasNoKernelsFor(t *testing.T) {
	h := describeHost(t, matrix.LinuxX64, "zen4")
	h.config.Toolchain = ""
	h.Setenv("ROCM_PATH", "")
	h.Setenv("GGMLPACK_DEBIAN_MIRROR", "file:///absent")
	h.machine.GPUs[matrix.HIP] = []string{"gfx1100", "gfx1036"}
	h.plan("host").Want(t, 0, "-DCMAKE_HIP_ARCHITECTURES=gfx1100 ", "gfx1036, which is left out")
}

func TestVisualStudioIsOneThatTheSDKsAccept(t *testing.T) {
	h := describeHost(t, matrix.WinX64, "haswell")
	wantToolset := func(selector, want string) {
		t.Helper()
		h.plan(
			selector,
		).Want(t, 0,
			"-DCMAKE_C_COMPILER="+h.dir+"/studios/"+strings.Replace(want, " ", "/VC/Tools/MSVC/", 1)+"/cl.exe")
	}
	cuda := func(test string) {
		dir := h.sdk("CUDA_PATH", "bin/nvcc.exe bin/x64/cudart64_13.dll include/cublas_api.h")
		testkit.Write(t, dir,
			map[string]string{"include/crt/host_config.h": "#if _MSC_VER < 1920 || _MSC_VER " + test + "\n"})
	}
	t.Setenv("VSINSTALLDIR", "another prompt's")
	newest := h.studio("18", "14.50.1")
	cuda(">= 1950")
	h.plan(
		"win-x64/cuda13/x64",
	).Want(t, 1,
		"the CUDA 13 Toolkit needs an MSVC toolset below 14.50, and this machine's is 14.50.1")
	wantToolset("win-x64/cpu/x64", "18 14.50.1")

	h.studio("17", "14.44.1", "14.39.1")
	wantToolset("win-x64/cuda13/x64", "17 14.44.1")
	wantToolset("win-x64/cpu/x64", "17 14.44.1")
	cuda("> 1939")
	wantToolset("win-x64/cuda13/x64", "17 14.39.1")
	cuda(">= 1960")
	wantToolset("win-x64/cuda13/x64", "18 14.50.1")
	h.sdk("HIP_PATH", rocm)
	wantToolset("win-x64/hip/x64", "17 14.44.1")

	for _, name := range []string{"2026", newest} {
		t.Setenv("GGMLPACK_VISUAL_STUDIO", name)
		wantToolset("win-x64/hip/x64", "18 14.50.1")
	}
	t.Setenv("GGMLPACK_VISUAL_STUDIO", "2019")
	h.plan("host").Want(t, 1, "no Visual Studio 2019 (from GGMLPACK_VISUAL_STUDIO)")
	t.Setenv("GGMLPACK_VISUAL_STUDIO", h.dir)
	h.plan("host").Want(t, 1, "which is no Visual Studio")
}

func TestCUDAPathDoesNotHideTheOtherMajor(t *testing.T) {
	h := describeHost(t, matrix.WinX64, "haswell")
	h.studio("17", "14.44.1")
	newer := h.sdk("CUDA_PATH", "bin/nvcc.exe bin/x64/cudart64_13.dll include/cublas_api.h")
	h.plan("win-x64/cuda12/x64").Want(t, 1, "is not the CUDA 12 Toolkit", "no other folder has it")
	older := h.sdk("CUDA_PATH_V12_9", "bin/nvcc.exe bin/cudart64_12.dll include/cublas_api.h")
	h.plan(
		"win-x64/cuda12/x64",
		"win-x64/cuda13/x64",
	).Want(t, 0, "-DCUDAToolkit_ROOT="+older,
		"-DCUDAToolkit_ROOT="+newer)
	// A toolkit of the right major that lacks a piece is the user's choice all the same.
	h.sdk("CUDA_PATH", "bin/nvcc.exe bin/cudart64_12.dll")
	h.plan("win-x64/cuda12/x64").Want(t, 1, "it has no include/cublas_api.h")
}

func TestWindowsOnArmIsBuiltAsArmFromX64(t *testing.T) {
	h := describeHost(t, matrix.WinX64, "haswell")
	h.studio("17", "14.44.1")
	h.sdk("OCL_ROOT", "include/CL/cl.h")
	h.plan(
		"win-arm64/opencl",
	).Want(t, 0, "-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
		"stub.c --target=arm64-pc-windows-msvc /nologo")
	if strings.Contains(h.plan("win-x64/opencl/x64").Want(t, 0, "stub.c /nologo").Stdout, "CMAKE_SYSTEM_NAME") {
		t.Error("a build for this machine is configured as a cross build")
	}
}

func TestXcodeGetsTheLockedOpenMPUnlessNothingMayBeFetched(t *testing.T) {
	h := describeHost(t, matrix.OSXArm64, "apple_m1")
	h.compiler("Apple clang version 17.0.0")
	h.plan("osx-arm64/metal").Want(t, 0, "-DGGML_OPENMP=OFF")
	h.config.Toolchain = "locked"
	h.script("bin/micromamba", "exit 1")
	h.plan(
		"osx-arm64/metal",
	).Want(t, 0, "own tools", "-DGGML_OPENMP=ON", "/prefix/lib/libomp.dylib",
		"-DOpenMP_CXX_FLAGS=-Xclang -fopenmp")
}

func TestOtherMachinesHaveLockedTools(t *testing.T) {
	lockedHost := func(platform matrix.Platform, level string) *describedHost {
		h := describeHost(t, platform, level)
		h.config.Toolchain = "locked"
		h.script("bin/micromamba", "exit 1")
		h.script("bin/pip3", "exit 1")
		h.script("bin/cmake", "echo cmake version 3.16.3")
		return h
	}
	h := lockedHost(matrix.LinuxArm64, "armv9.2_2")
	h.compiler("c++ (Ubuntu 13.3.0-6ubuntu2~24.04) 13.3.0")
	got := h.plan("host").Want(t, 0, "armv9.2_2 planned", "/gcc-linux-arm64-on-linux-arm64-", "/cmake/data/bin/cmake")
	if strings.Contains(got.Stdout, "CMAKE_SYSTEM_NAME") {
		t.Error("a build for this machine is configured as a cross build")
	}
	h.plan("win-arm64/cpu").Want(t, 0, "/prefix/ziglang/zig;cc;--target=aarch64-windows-gnu")
	h.sdk("VULKAN_SDK", vulkanSDK)
	h.plan(
		"linux-arm64/vulkan",
	).Want(t, 0, "-DCMAKE_CXX_COMPILER="+h.dir+"/bin/c++", "/gcc-linux-arm64-on-linux-arm64-",
		"armv9.2_2 planned")
	h.plan("win-arm64/vulkan").Want(t, 1, "the lock lacks the Vulkan SDK for linux-arm64 machines")

	h = lockedHost(matrix.OSXX64, "haswell")
	h.compiler("Apple clang version 17.0.0")
	h.plan("host").Want(t, 0, "-DCMAKE_C_COMPILER="+h.dir+"/bin/cc", "/cmake-on-osx-x64-")
	h.plan("linux-musl-x64/cpu/x64").Want(t, 0, "/zig-on-osx-x64-")

	h = lockedHost(matrix.WinX64, "haswell")
	h.studio("17", "14.44.1")
	h.plan("host").Want(t, 0, "/cl.exe", "/prefix/cmake/data/bin/cmake.exe", "/prefix/bin/ninja.exe")
	h.config.Toolchain = "system"
	h.plan("host").Want(t, 1, "CMake 3.16.3; install 3.19")
}
