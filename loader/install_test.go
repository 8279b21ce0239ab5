package loader_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
)

func TestInstallAllIsOpenedInPlace(t *testing.T) {
	m := newMachine(t, pascal, "")
	dir := filepath.Join(t.TempDir(), "app")
	testkit.Ggmlpack(t, "install", m.gpuRelease(), dir, "--all").Want(t, 0, "x64, haswell", "cuda12, cuda13, vulkan")
	// An installer keeps neither the place nor the times.
	moved := filepath.Join(t.TempDir(), "moved")
	testkit.Exec(t, exec.CommandContext(t.Context(), "cp", "-R", dir, moved)).Want(t, 0)
	equal(t, "chosen for an old card", run(t, 0, "check", moved).Chosen, "[cuda12 cpu]")
	t.Setenv("CUDA_STANDIN", hopper)
	equal(t, "chosen for a new card", run(t, 0, "devices", moved).Chosen, "[cuda13 cpu]")
	equal(t, "stored parts", stored(t, "parts/*"), "[]")
	testkit.Ggmlpack(t, "install", moved, dir).Want(t, 0)
	modules, _ := filepath.Glob(filepath.Join(dir, "*cuda*"))
	equal(t, "CUDA's files, flat again", modules,
		[]string{filepath.Join(dir, "libcudart.so.13"), filepath.Join(dir, "libggml-cuda.so")})
}

func TestFileOfAnotherReleaseIsRefusedByName(t *testing.T) {
	m := newMachine(t, hopper, "")
	dir := installAll(t, m.gpuRelease(), "cuda13")
	other, err := os.ReadFile(m.path("cuda12", "libggml-cuda.so"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "libggml-cuda.so"), other, 0o755))
	wantRejection(t, run(t, 0, "devices", dir).Rejected, "cuda13", loader.ReasonUnavailable, "libggml-cuda.so",
		"another release")
	cores, _ := filepath.Glob(filepath.Join(dir, "libggml-base.so.*"))
	must(t, os.WriteFile(cores[0], other, 0o755))
	testkit.Ggmlpack(t, "devices", dir).Want(t, 1, cores[0], "another release")
	testkit.Ggmlpack(t, "install", m.gpuRelease(), dir).Want(t, 0)
	equal(t, "chosen after a new install", run(t, 0, "devices", dir).Chosen, "[cuda13 cpu]")
}

func TestFailedInstallLeavesTheOldOne(t *testing.T) {
	m := newMachine(t, hopper, "")
	broken := filepath.Join(t.TempDir(), "broken")
	must(t, os.CopyFS(broken, os.DirFS(m.gpuRelease())))
	runtimes, _ := filepath.Glob(filepath.Join(broken, "*cuda13-runtime*"))
	must(t, os.Truncate(runtimes[0], 200))
	for _, own := range []map[string]string{nil, {"notes.txt": "mine"}} {
		parent := t.TempDir()
		dir := testkit.Write(t, filepath.Join(parent, "app"), own)
		testkit.Ggmlpack(t, "install", broken, dir, "--backend", "cpu").Want(t, 0)
		before, _ := filepath.Glob(filepath.Join(dir, "*"))
		testkit.Ggmlpack(t, "install", broken, dir).Want(t, 1, "does not match the index")
		after, _ := filepath.Glob(filepath.Join(dir, "*"))
		beside, _ := filepath.Glob(filepath.Join(parent, "*"))
		equal(t, "files", []any{after, beside}, []any{before, []string{dir}})
		run(t, 0, "check", dir)
	}
}

func TestInstallLosesNothingOfTheUsers(t *testing.T) {
	m := newMachine(t, "", "")
	for name, want := range map[string]string{"include/ggml.h": "is in the way", "libggml-cpu-zen4.so": "another ggml"} {
		dir := testkit.Write(t, t.TempDir(), map[string]string{name: "mine"})
		testkit.Ggmlpack(t, "install", m.cpuRelease(), dir).Want(t, 2, want)
		testkit.Ggmlpack(t, "install", m.cpuRelease(), filepath.Join(dir, name)).Want(t, 2, "is a file")
	}
	t.Chdir(testkit.Write(t, t.TempDir(), map[string]string{"include/mine.h": "mine"}))
	for range 2 {
		testkit.Ggmlpack(t, "install", m.cpuRelease(), ".").Want(t, 0)
	}
	kept, err := os.ReadFile("include/mine.h")
	equal(t, "the user's file", []any{string(kept), err}, "[mine <nil>]")
	testkit.Ggmlpack(t, "install", m.gpuRelease(), "x", "--backend", "cuda").Want(t, 1, "--all")
	testkit.Ggmlpack(t, "install", m.gpuRelease(), "x", "--platform", "windows-amd64").Want(t, 2, "no bundle win-x64/cpu")
}

func TestInstallKeepsOutOfItsSourceAndOfOtherReleases(t *testing.T) {
	m := newMachine(t, "", "")
	t.Chdir(t.TempDir())
	must(t, os.CopyFS("dist", os.DirFS(m.cpuRelease())))
	must(t, os.Symlink("dist", "alias"))
	for _, dir := range []string{"dist", "alias", "./dist/"} {
		testkit.Ggmlpack(t, "install", "dist", dir).Want(t, 2, "in itself")
	}
	// A folder in or around the release takes nothing from it.
	for _, dir := range []string{"dist/flat", "."} {
		testkit.Ggmlpack(t, "install", "dist", dir).Want(t, 0)
	}
	testkit.Ggmlpack(t, "install", m.cpuRelease(), "dist").Want(t, 2, "holds a release")
	testkit.Ggmlpack(t, "install", "dist", "dist2", "--all").Want(t, 0)
	testkit.Ggmlpack(t, "install", "dist2", "dist2").Want(t, 2, "in itself")
	// A folder that is already both counts as the release.
	must(t, os.CopyFS("dist2", os.DirFS(m.gpuRelease())))
	wantRejection(t, run(t, 0, "pick", "dist2").Rejected, "vulkan", loader.ReasonNoDevice)
}

func TestOptionsThatMatchNothing(t *testing.T) {
	m := newMachine(t, "", "")
	dir := filepath.Join(t.TempDir(), "app")
	for _, command := range [][]string{{"pick", m.cpuRelease()}, {"devices", m.cpuRelease()}, {"install", m.cpuRelease(), dir, "--all"}} {
		for _, flag := range []string{"--variant", "--prefer", "--backend", "--level", "--ggml"} {
			testkit.Ggmlpack(t, append(command, flag, "zzz")...).Want(t, 2, "zzz")
		}
		testkit.Ggmlpack(t, append(command, "--variant", "linked-zzz")...).Want(t, 2, "linked-zzz")
		testkit.Ggmlpack(
			t,
			append(command, "--variant", "Adreno", "--prefer", "hip")...).Want(t, 0, "preferred variant",
			"preferred backend")
	}
}
