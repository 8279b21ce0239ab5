package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// Mage drops a target whose signature it cannot use, and says nothing.
func TestMageOffersEveryTargetAndDoesTheMainJob(t *testing.T) {
	t.Parallel()
	testkit.Release(t)
	work, mage := t.TempDir(), filepath.Join(t.TempDir(), "mage")
	run(t, testkit.Root(), "go", "tool", "mage", "-compile", mage).Want(t, 0)
	run(t, work, mage, "-l").Want(t, 0,
		"matrix:list", "toolchains:doctor", "toolchains:lock", "build:all", "build:host", "build:cells", "build:import", "audit:all", "audit:path",
		"pack:tar", "pack:oci", "pack:nuGet", "publish:folder", "publish:oci", "publish:nuGet", "release:merge", "release:snapshot",
		"cache:prune", "verify", "test:full", "bench")

	// The configuration keeps this test to the two levels that are cached, whatever this machine has.
	testkit.Write(t, work, map[string]string{"ggmlpack.yaml": "backends: cpu\nlevels: [x64, haswell]\n"})
	run(t, work, mage, "build:host").Want(t, 0, "linux-x64/cpu/x64", "CPU", "reference", "ok")
	must(os.Stat(filepath.Join(work, "dist", "ggml-1.1.1-linux-x64-cpu.tar.gz")))(t)
	run(t, work, mage, "audit:all").Want(t, 0)
	run(t, work, mage, "build:cells", "linux-x64/vulcan").Want(t, 2, `did you mean "linux-x64/vulkan"?`)
}
