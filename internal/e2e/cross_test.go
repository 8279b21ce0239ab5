package e2e

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// Zig reads CPU flags in its own way, so the levels with the most of them are the ones that break.
func TestZigBuildsTheHighestLevels(t *testing.T) {
	testkit.Full(t)
	dist := testkit.Release(t, "linux-musl-x64/cpu/sapphirerapids", "osx-x64/cpu/sapphirerapids",
		"linux-musl-arm64/cpu/armv9.2_2")
	testkit.Ggmlpack(t, "audit", dist).Want(t, 0)
}

func TestRiscvComputesUnderQEMU(t *testing.T) {
	testkit.Full(t)
	testkit.Need(t, "qemu-riscv64")
	dist := testkit.Release(t, "linux-riscv64/cpu")
	testkit.Ggmlpack(t, "check", dist, "--platform", "linux-riscv64").Want(t, 0, "matrix products checked")
}

func TestWindowsOnArmComputesUnderWineInQEMU(t *testing.T) {
	testkit.Full(t)
	testkit.Need(t, "qemu-aarch64")
	dist := testkit.Release(t, "win-arm64/cpu")
	testkit.Ggmlpack(
		t,
		"check",
		dist,
		"--platform",
		"win-arm64",
	).Want(t, 0, "wine in qemu-aarch64",
		"matrix products checked")
	testkit.Ggmlpack(
		t,
		"check",
		dist,
		"--platform",
		"win-arm64",
		"--sysroot",
		t.TempDir(),
	).Want(t, 2, "holds no usr/lib/wine/wine64",
		"libwine")
}
