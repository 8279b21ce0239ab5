package sycl_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/sycl"
)

// oneAPI lays out the files by which a oneAPI toolkit is known.
func oneAPI(t *testing.T, compiler string) string {
	t.Helper()
	return testkit.Write(t, filepath.Join(t.TempDir(), "Program Files (x86)"), map[string]string{
		"compiler/latest/bin/" + compiler:                 "",
		"compiler/latest/include/sycl/version.hpp":        "",
		"mkl/latest/include/mkl_version.h":                "",
		"tbb/latest/lib/cmake/tbb/TBBConfigVersion.cmake": "",
	})
}

func dryRun(t *testing.T, configuration string) testkit.Result {
	t.Helper()
	testkit.OnLinuxX64(t)
	// A cached part has no commands to print.
	configuration += "\ndefines: {NEVER_BUILT: 1}"
	t.Chdir(testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": configuration}))
	return testkit.Ggmlpack(t, "build", "--dry-run", "linux-x64/sycl/x64")
}

func TestLockedCommands(t *testing.T) {
	testkit.Need(t, "micromamba")
	testkit.Need(t, "pip3")
	root := oneAPI(t, "icpx")
	t.Setenv("ONEAPI_ROOT", root)
	result := dryRun(t, "").Want(t, 0, "/prefix/bin/icpx", "/prefix/lib/cmake/mkl",
		"-DGGML_SYCL_DNN=ON", "-DGGML_SYCL_SUPPORT_LEVEL_ZERO_API=OFF", "-DGGML_SYCL_DEVICE_ARCH= ")
	if strings.Contains(result.Stdout, root) {
		t.Errorf("a locked build uses the machine's oneAPI:\n%s", result.Stdout)
	}
	dryRun(t, "gpu-targets: {sycl: [dg2, BMG]}\ncmake: {GGML_SYCL_DNN: OFF, GGML_SYCL_SUPPORT_LEVEL_ZERO_API: ON}").
		Want(t, 0, "-DGGML_SYCL_DEVICE_ARCH=bmg,dg2", "-DGGML_SYCL_DNN=OFF", "-DGGML_SYCL_SUPPORT_LEVEL_ZERO_API=ON")
	dryRun(t, "gpu-targets: {sycl: [spir64, dg2]}").Want(t, 2, "choose one")
}

func TestTheMachinesOneAPI(t *testing.T) {
	for platform, compiler := range map[matrix.Platform]string{matrix.LinuxX64: "icpx", matrix.WinX64: "icx.exe"} {
		needs, err := sycl.Recipe{}.Needs(platform)
		if err != nil || needs.MSVC != (platform == matrix.WinX64) || !needs.NativeOnly {
			t.Fatalf("%s: %+v: %v", platform, needs, err)
		}
		root := filepath.ToSlash(oneAPI(t, compiler))
		t.Setenv("ONEAPI_ROOT", root)
		sdk, err := toolchains.SystemSDK(needs.SDK)
		if err != nil {
			t.Fatal(err)
		}
		module, err := sycl.Recipe{}.Module(
			recipes.Target{Platform: platform, SDK: sdk.Dirs, Found: sdk.Found, GPUTargets: []string{"spir64"}},
		)
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]string{
			"CMAKE_CXX_COMPILER":    root + "/compiler/latest/bin/" + compiler,
			"MKL_DIR":               root + "/mkl/latest/lib/cmake/mkl",
			"DNNL_DIR":              root + "/dnnl/latest/lib/cmake/dnnl",
			"GGML_SYCL_DEVICE_ARCH": "",
		} {
			if got := module.Options[name]; got != want {
				t.Errorf("%s: %s is %q, want %q", platform, name, got, want)
			}
		}
		if platform == matrix.WinX64 {
			compiler := toolchains.Compiler{Env: map[string]string{"LIB": "vc", "PATH": "tools"}}
			env := compiler.Environ(module.Env)
			list := string(os.PathListSeparator)
			if !slices.Contains(env, "LIB="+root+"/compiler/latest/lib"+list+"vc") ||
				!slices.Contains(env, "PATH="+root+"/compiler/latest/bin"+list+"tools") {
				t.Errorf("icx runs with %q", env)
			}
		}
		// icx.exe takes MSVC's flags, and needs its /EHsc.
		if ownFlags := module.Flags != nil; ownFlags != (platform == matrix.LinuxX64) {
			t.Errorf("%s: flags %+v", platform, module.Flags)
		}
	}
}

func TestRefusals(t *testing.T) {
	_, err := sycl.Recipe{}.Needs(matrix.OSXArm64)
	testkit.WantError(t, err, "x86-64")
	_, err = sycl.Recipe{}.Module(
		recipes.Target{Platform: matrix.LinuxX64, SDK: []string{"/opt/intel/oneapi"}, GPUTargets: []string{"Arc A770"}},
	)
	testkit.WantError(t, err, `"Arc A770"`, "dg2")
}
