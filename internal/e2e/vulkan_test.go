package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/remote/apt"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
)

func needLavapipe(t *testing.T) {
	t.Helper()
	if drivers, _ := filepath.Glob("/usr/share/vulkan/icd.d/lvp_icd*.json"); len(drivers) == 0 {
		testkit.Lacks(t, "lavapipe")
	}
}

func TestVulkanComputesOnLavapipe(t *testing.T) {
	testkit.Full(t)
	needLavapipe(t)
	bundle := unpacked(t, testkit.Release(t, "linux-x64/vulkan/x64"), "ggml-1.1.1-linux-x64-vulkan")
	testkit.Ggmlpack(t, "check", bundle, "--backend", "vulkan").Want(t, 0, "Vulkan0")
}

func TestVulkanForWindowsComputesUnderWine(t *testing.T) {
	testkit.Full(t)
	testkit.Need(t, "wine")
	needLavapipe(t)
	dist := testkit.Release(t, "win-x64/vulkan/x64")
	check := []string{testkit.Binary(t), "check", dist, "--platform", "win-x64", "--backend", "vulkan"}
	run(t, dist, "env", append([]string{"DISPLAY="}, check...)...).Want(t, 1, "run this under xvfb-run")
	run(t, dist, "xvfb-run", append([]string{"--auto-servernum"}, check...)...).Want(t, 0, "checked on CPU, Vulkan0")
}

func TestVulkanForArmComputesUnderQEMU(t *testing.T) {
	testkit.Full(t)
	testkit.Need(t, "qemu-aarch64")
	root := filepath.Dir(published.Fetched(t, "lavapipe for arm64", ".done", func(dir string) {
		fetch := strings.Fields("install --download-only --yes --no-install-recommends mesa-vulkan-drivers")
		// Debian 12's lavapipe aborts on Arm when it compiles a shader that reads half floats.
		must(true, apt.Unpack(t.Context(), dir, "trixie", "arm64", fetch...))(t)
		// An installed system has this link from base-files.
		must(true, os.Symlink("usr/lib", filepath.Join(dir, "lib")))(t)
	}))
	dist := testkit.Release(t, "linux-arm64/vulkan/armv8.0_1")
	testkit.Ggmlpack(
		t,
		"check",
		dist,
		"--platform",
		"linux-arm64",
		"--backend",
		"vulkan",
		"--sysroot",
		root,
	).Want(t, 0,
		"checked on CPU, Vulkan0")
}
