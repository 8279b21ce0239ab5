package hip_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/hip"
)

// rocm lays out the files by which a ROCm is known.
func rocm(t *testing.T, libraries, deviceLibraries string) string {
	t.Helper()
	return testkit.Write(t, t.TempDir(), map[string]string{
		deviceLibraries + "/ocml.bc":                              "",
		"include/hip/hip_version.h":                               "",
		libraries + "/cmake/hip/hip-config.cmake":                 "",
		libraries + "/cmake/hipblas/hipblas-config-version.cmake": "",
		libraries + "/cmake/rocblas/rocblas-config-version.cmake": "",
	})
}

func dryRun(t *testing.T, configuration string) testkit.Result {
	t.Helper()
	testkit.OnLinuxX64(t)
	t.Chdir(testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": configuration}))
	return testkit.Ggmlpack(t, "build", "--dry-run", "linux-x64/hip/x64")
}

func TestCommandsForEachLayout(t *testing.T) {
	for name, layout := range map[string]struct{ libraries, deviceLibraries, clang string }{
		"AMD":     {"lib", "amdgcn/bitcode", "llvm/bin/clang++"},
		"AMD 7":   {"lib", "lib/llvm/lib/clang/20/lib/amdgcn/bitcode", "lib/llvm/bin/clang++"},
		"TheRock": {"lib", "lib/llvm/amdgcn/bitcode", "lib/llvm/bin/clang++"},
		"Debian":  {"lib/x86_64-linux-gnu", "lib/llvm-21/lib/clang/21/amdgcn/bitcode", "lib/llvm-21/bin/clang++"},
		"Fedora":  {"lib64", "lib64/rocm/llvm/lib/clang/19/amdgcn/bitcode", "lib64/rocm/llvm/bin/clang++"},
	} {
		t.Run(name, func(t *testing.T) {
			root := rocm(t, layout.libraries, layout.deviceLibraries)
			// A newer clang that is not ROCm's.
			testkit.Write(t, root, map[string]string{"lib/llvm-99/bin/clang++": ""})
			t.Setenv("ROCM_PATH", root)
			result := dryRun(t, "gpu-targets: {hip: [GFX90A, gfx1100, gfx1100]}").Want(t, 0,
				"-DCMAKE_HIP_COMPILER="+root+"/"+layout.clang, "HIP_DEVICE_LIB_PATH="+root+"/"+layout.deviceLibraries,
				"-DCMAKE_HIP_ARCHITECTURES=gfx1100;gfx90a'", "-DGGML_HIP_RCCL=OFF")
			// The module shares ROCm's libstdc++, and gets no run path from the rocm.cfg beside AMD's clang.
			result.Want(t, 0, "-DCMAKE_MODULE_LINKER_FLAGS=-Wl,--build-id=sha1 -Wl,--enable-new-dtags -fno-rtlib-add-rpath'")
		})
	}
}

func TestRefusals(t *testing.T) {
	t.Setenv("ROCM_PATH", rocm(t, "lib", "amdgcn/bitcode"))
	dryRun(t, "gpu-targets: {hip: [gfx11-generic]}").Want(t, 0, "-DGPU_TARGETS=gfx11-generic")
	dryRun(t, "gpu-targets: {hip: [gfx11]}").Want(t, 2, "gfx11")
	t.Setenv("ROCM_PATH", testkit.Write(t, t.TempDir(), map[string]string{"amdgcn/bitcode/ocml.bc": ""}))
	dryRun(t, "").Want(t, 1, "ROCM_PATH", "include/hip/hip_version.h")
	_, err := hip.Recipe{}.Needs(matrix.LinuxArm64)
	testkit.WantError(t, err, "x86-64")
}

func TestTheLockedToolsNeedNoROCm(t *testing.T) {
	t.Setenv("ROCM_PATH", "")
	t.Setenv("GGMLPACK_DEBIAN_MIRROR", "file:///absent")
	dryRun(t, "").Want(t, 0, "/hip-clang-", "/rocm-runtime-linux-x64-", "--ggmlpack-split-hip",
		"-DCMAKE_HIP_ARCHITECTURES=gfx1030;gfx1100;gfx1101;gfx1102;gfx1151;gfx1200;gfx1201;gfx908;gfx90a;gfx942'")

	forWindows := func() testkit.Result { return testkit.Ggmlpack(t, "build", "--dry-run", "win-x64/hip/x64") }
	t.Setenv("HIP_PATH", "")
	forWindows().Want(t, 1, "AMD's HIP SDK 7 for Windows was not found", "HIP_PATH")
	sdk := testkit.Write(
		t,
		t.TempDir(),
		map[string]string{"bin/amdhip64_6.dll": "", "bin/libhipblas.dll": "", "bin/rocblas.dll": ""},
	)
	t.Setenv("HIP_PATH", sdk)
	forWindows().Want(t, 1, "it has no bin/amdhip64_7.dll")
	testkit.Write(t, sdk, map[string]string{"bin/amdhip64_7.dll": ""})
	forWindows().Want(t, 0, "mingw32-g++", "-DGGMLPACK_HIP_RUNTIME="+sdk+"/bin", "gfx1150")
}

func TestWindows(t *testing.T) {
	needs, err := hip.Recipe{}.Needs(matrix.WinX64)
	if err != nil || !needs.MSVC || !needs.NativeOnly {
		t.Fatalf("%+v: %v", needs, err)
	}
	t.Setenv("HIP_PATH", rocm(t, "lib", "amdgcn/bitcode"))
	sdk, err := toolchains.SystemSDK(needs.SDK)
	if err != nil {
		t.Fatal(err)
	}
	module, err := hip.Recipe{}.Module(recipes.Target{Platform: matrix.WinX64, SDK: sdk.Dirs, Found: sdk.Found})
	if err != nil {
		t.Fatal(err)
	}
	if got := module.Options["CMAKE_CXX_COMPILER"]; got != filepath.ToSlash(sdk.Dirs[0])+"/bin/clang++.exe" ||
		module.Options["CMAKE_HIP_COMPILER"] != "" {
		t.Errorf("AMD's clang must be the C++ compiler: %v", module.Options)
	}
	if module.Flags == nil {
		t.Error("clang++ would be given MSVC's flags")
	}
	if got := module.Options["GPU_TARGETS"]; !strings.Contains(got, "gfx1201") || strings.Contains(got, "gfx942") {
		t.Errorf("the targets are %s, want Radeon cards alone", got)
	}
}
