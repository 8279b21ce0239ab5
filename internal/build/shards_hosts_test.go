//go:build linux && amd64

package build

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// describeRunner has the runner's own compiler, and those SDKs that a shard's setup names.
func describeRunner(t *testing.T, runner, setup string) *describedHost {
	t.Helper()
	platform, known := map[string]matrix.Platform{
		"ubuntu-24.04": matrix.LinuxX64, "windows-2022": matrix.WinX64, "macos-15": matrix.OSXArm64, "macos-15-intel": matrix.OSXX64,
	}[runner]
	if !known {
		t.Fatalf("%s is not described", runner)
	}
	h := describeHost(t, platform, matrix.Levels(platform)[0].Name)
	switch platform.OS() {
	case "windows":
		h.studio("17", "14.44.35207")
	case "darwin":
		h.compiler("Apple clang version 17.0.0")
	}
	// An empty folder hides whatever this machine has.
	for _, variable := range []string{"ANDROID_NDK_HOME", "HIP_PATH", "ONEAPI_ROOT", "CUDA_PATH", "VULKAN_SDK", "OCL_ROOT", "OPENBLAS_ROOT"} {
		h.sdk(variable, "")
	}
	h.Setenv("ROCM_PATH", "")
	// The workflow gives each Linux runner one. A dry run does not use it.
	h.Setenv("GGMLPACK_DEBIAN_MIRROR", "file:///absent")
	for name := range strings.FieldsSeq(setup) {
		switch name + " on " + platform.OS() {
		case "android-ndk on linux":
			testkit.Write(t, h.sdk("ANDROID_NDK_HOME", "toolchains/llvm/prebuilt/linux-x86_64/bin/clang"),
				map[string]string{"source.properties": "Pkg.Revision = 27.2.12479018"})
		case "rocm on linux":
			h.sdk("ROCM_PATH", rocm)
		case "hip-sdk on windows":
			h.sdk("HIP_PATH", rocm)
		case "oneapi on windows":
			h.sdk(
				"ONEAPI_ROOT",
				"compiler/latest/bin/icx.exe compiler/latest/include/sycl/version.hpp mkl/latest/include/mkl_version.h tbb/latest/lib/cmake/tbb/TBBConfigVersion.cmake",
			)
		default:
			t.Fatalf("%s cannot install %s", runner, name)
		}
	}
	return h
}

func TestEveryDefaultShardPassesADryRunOnItsRunner(t *testing.T) {
	workflow, err := os.ReadFile(filepath.Join(testkit.Root(), ".github", "workflows", "bundles.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	shards, _ := shardsOf(t, config.Config{}, 0, "all")
	var built []string
	for _, shard := range shards {
		built = append(built, strings.Fields(shard.Cells)...)
		t.Run(shard.Name, func(t *testing.T) {
			for name := range strings.FieldsSeq(shard.Setup) {
				if !strings.Contains(string(workflow), " "+name+")\n") {
					t.Errorf("the workflow does not install %s", name)
				}
			}
			h := describeRunner(t, shard.Runner, shard.Setup)
			h.config.Toolchain = shard.Toolchain
			if said := h.plan(shard.Cells).Want(t, 0).Stderr; strings.Contains(said, string(Skipped)) {
				t.Errorf("--strict would fail:\n%s", said)
			}
			for _, ahead := range shard.DeviceCode {
				if err := h.config.SetGPUTargets(ahead.GPUTargets); err != nil {
					t.Fatal(err)
				}
				h.plan(ahead.Cells).Want(t, 0)
			}
			if shard.Setup != "" {
				h = describeRunner(t, shard.Runner, "")
				h.config.Toolchain = shard.Toolchain
				h.plan(shard.Cells).Want(t, 1, string(Skipped))
			}
		})
	}
	for _, cell := range plan.Configured(&config.Config{}) {
		module := string(cell.Platform) + "/" + string(cell.Backend) + "/"
		if !slices.ContainsFunc(built, func(name string) bool { return strings.HasPrefix(name, module) }) {
			t.Errorf("no shard builds %s", cell)
		}
	}
}
