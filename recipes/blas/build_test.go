package blas_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestComputesWithTheBundledOpenBLAS(t *testing.T) {
	testkit.Full(t)
	dist := testkit.Release(t, "linux-x64/blas/x64")
	dir := filepath.Join(t.TempDir(), "installed")
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	testkit.Ggmlpack(t, "install", dist, dir, "--backend", "blas").Want(t, 0)
	table := testkit.Ggmlpack(t, "check", dir, "--backend", "blas").Want(t, 0, "OpenBLAS").Stdout
	if !regexp.MustCompile(`(?m)^BLAS +f32 .* ok$`).MatchString(table) {
		t.Errorf("BLAS computed nothing:\n%s", table)
	}
	if err := os.Remove(filepath.Join(dir, "libgfortran.so.5")); err != nil {
		t.Fatal(err)
	}
	testkit.Ggmlpack(t, "audit", dir).Want(t, 1, "libgfortran.so.5")
}

func TestCrossCompilesForArm(t *testing.T) {
	testkit.Full(t)
	dir := filepath.Join(t.TempDir(), "installed")
	testkit.Ggmlpack(
		t,
		"install",
		testkit.Release(t, "linux-arm64/blas/armv8.0_1"),
		dir,
		"--all",
		"--platform",
		"linux-arm64",
	).Want(t,
		0)
	testkit.Ggmlpack(t, "audit", dir).Want(t, 0)
	if err := os.Remove(filepath.Join(dir, "libopenblas.so.0")); err != nil {
		t.Fatal(err)
	}
	testkit.Ggmlpack(t, "audit", dir).Want(t, 1, "libopenblas.so.0")
}
