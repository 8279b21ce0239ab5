package loader_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestLevelFollowsWhatTheSystemHasEnabled(t *testing.T) {
	qemu := testkit.Need(t, "qemu-x86_64")
	m := newMachine(t, "", "")
	// One store serves them all, so a remembered level would show.
	for model, level := range map[string]string{"Haswell": "haswell", "Haswell,-xsave": "x64", "qemu64": "x64", "SandyBridge": "x64"} {
		r := decode(
			t,
			testkit.Exec(
				t,
				exec.CommandContext(t.Context(), qemu, "-cpu", model, testkit.Binary(t), "check", m.cpuRelease(), "--json"),
			).Want(t,
				0),
		)
		equal(t, "level on "+model, r.Level, level)
		wantComputed(t, r.Products, "CPU")
	}
}

// foreign returns the emulator and the cross-compiled loader for a platform. Both are kept in the user's cache.
func foreign(t *testing.T, platform matrix.Platform) (*emulate.Machine, string) {
	t.Helper()
	cache, err := fsutil.CacheRoot()
	must(t, err)
	emulator, err := emulate.New(t.Context(), cache, platform, "")
	if err != nil {
		t.Log(err)
		testkit.Lacks(t, "an emulator for "+string(platform))
	}
	runner, err := emulate.BuildRunner(t.Context(), cache, platform)
	must(t, err)
	return emulator, runner
}

func TestWindowsUnderWine(t *testing.T) {
	wine, runner := foreign(t, matrix.WinX64)
	testkit.Need(t, "x86_64-w64-mingw32-gcc")
	cells := []string{"win-x64/cpu/x64"}
	level := "x64"
	if os.Getenv("GGMLPACK_TEST_FULL") != "" {
		cells = append(cells, "win-x64/cpu/haswell")
		level = run(t, 0, "pick", getKit(t).cpuRelease()).Level
	}
	from := testkit.Release(t, cells...)
	equal(t, "check --platform", run(t, 0, "check", from, "--platform", "windows-amd64").Levels[0], "{x64 ok  wine}")

	root := filepath.Join(t.TempDir(), "Prógram Filés 日本語")
	dir := filepath.Join(root, "my app")
	decoys := t.TempDir()
	testkit.Ggmlpack(t, "install", from, dir, "--platform", "win-x64").Want(t, 0)
	decoy, err := os.ReadFile(testkit.Compile(t, "x86_64-w64-mingw32-gcc", filepath.Join(decoys, "decoy.dll"), `
#include <windows.h>
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void *reserved) { ExitProcess(77); }`, "-shared"))
	must(t, err)
	libraries, _ := filepath.Glob(filepath.Join(dir, "*.dll"))
	for _, library := range libraries {
		testkit.Write(t, decoys, map[string]string{filepath.Base(library): string(decoy)})
	}
	for name, source := range map[string]string{"in place": dir, "through the store": from} {
		cmd := wine.Command(t.Context(), "", runner, "check", wine.Path(source), "--json")
		cmd.Dir = decoys
		cmd.Env = append(cmd.Env, "WINEPATH="+wine.Path(decoys), "GGMLPACK_CACHE="+wine.Path(filepath.Join(root, "cache")))
		r := decode(t, testkit.Exec(t, cmd).Want(t, 0))
		equal(t, name, []any{r.Platform, r.Level}, []any{"win-x64", level})
		wantComputed(t, r.Products, "CPU")
	}
}

// The stand-in drivers go in System32, so this test has a wine prefix of its own.
func TestWindowsTriesDriversInChildProcesses(t *testing.T) {
	testkit.Full(t)
	_, runner := foreign(t, matrix.WinX64)
	from := testkit.Release(t, "win-x64/cpu/x64")
	cache := t.TempDir()
	work := filepath.Join(t.TempDir(), "ggml")
	wine, err := emulate.New(t.Context(), cache, matrix.WinX64, "")
	must(t, err)
	t.Cleanup(func() {
		// The prefix's server outlives the last program, and writes there as it ends.
		stop := exec.CommandContext(context.Background(), testkit.Need(t, "wineserver"), "--wait")
		stop.Env = wine.Command(t.Context(), "", "").Env
		_ = stop.Run()
	})
	index, err := loader.InstallAll(t.Context(), loader.FS(os.DirFS(from)), work, matrix.WinX64)
	must(t, err)
	compile := func(out, source string, flags ...string) string {
		if text, err := os.ReadFile(filepath.Join("testdata", source)); err == nil {
			source = string(text)
		}
		return testkit.Compile(t, "x86_64-w64-mingw32-gcc", out, source, append(flags, "-shared", "-w", "-Itestdata")...)
	}
	system := filepath.Join(cache, "emulate", "wine", "drive_c", "windows", "system32")
	compile(filepath.Join(system, "nvcuda.dll"), "libcuda.c")
	cudart := compile(filepath.Join(work, "cudart64_13.dll"), `const char *runtime_origin(void) { return ""; }`)
	module := compile(
		filepath.Join(work, "ggml-cuda.dll"),
		"module.c",
		`-DNAME="CUDA"`,
		`-DCARDS="CUDA_STANDIN"`,
		`-DVISIBLE="CUDA_VISIBLE_DEVICES"`,
		"-DRUNTIME",
		fmt.Sprintf("-DCPU=%q", wine.Path(filepath.Join(work, "ggml-cpu-x64.dll"))),
		"-I"+filepath.Join(work, "include"),
		filepath.Join(work, "ggml-base.dll"),
		cudart,
	)
	add := func(kind bundles.Kind, role bundles.Role, path string, requires ...bundles.Requirement) {
		part, err := release.Stage(
			t.TempDir(),
			bundles.Part{Kind: kind, Platform: matrix.WinX64, Backend: matrix.CUDA13, Requires: requires},
			[]release.Input{{Path: filepath.Base(path), Role: role, Source: path}},
		)
		must(t, err)
		_, err = release.Add(t.Context(), from, *index, []release.Staged{part})
		must(t, err)
	}
	check := func(env ...string) report {
		cmd := wine.Command(t.Context(), "", runner, "check", wine.Path(from), "--json")
		cmd.Env = append(
			append(cmd.Env, "GGMLPACK_CACHE="+wine.Path(filepath.Join(cache, "störe")), "CUDA_STANDIN="+pascal+";"+ada),
			env...,
		)
		return decode(t, testkit.Exec(t, cmd).Want(t, 0))
	}
	add(bundles.KindBackend, bundles.RoleModule, module, gpuTargets("sm_89"))
	wantRejection(t, check().Rejected, matrix.CUDA13, loader.ReasonMissingLibrary, "cudart64_13.dll")
	equal(t, "chosen with the SDK on PATH", check("WINEPATH="+wine.Path(work)).Chosen, "[cuda13 cpu]")
	add(bundles.KindRuntime, bundles.RoleLibrary, cudart)
	r := check()
	equal(t, "devices", descriptions(r.Devices), "[CUDA0=Ada]")
	wantComputed(t, r.Products, "CUDA0")
	wantRejection(t, check("CUDA_STANDIN_FAULT=segfault").Rejected, matrix.CUDA13, loader.ReasonCrashed)

	t.Run("exec", func(t *testing.T) { execUnderWine(t, wine, from, work, filepath.Join(cache, "störe")) })
}

func TestArmUnderQEMU(t *testing.T) {
	qemu, runner := foreign(t, matrix.LinuxArm64)
	cells := []string{"linux-arm64/cpu/armv8.0_1"}
	better := "armv8.0_1"
	if os.Getenv("GGMLPACK_TEST_FULL") != "" {
		cells = append(cells, "linux-arm64/cpu/armv8.2_2")
		better = "armv8.2_2"
	}
	from := testkit.Release(t, cells...)
	outcome := run(t, 0, "check", from, "--platform", "linux-arm64").Levels[0]
	equal(t, "check --platform", []any{outcome.Status, strings.HasSuffix(outcome.RanOn, "cortex-a53")}, "[ok true]")
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	// The A64FX has SVE and half floats, but no dot product.
	for model, level := range map[string]string{"cortex-a53": "armv8.0_1", "a64fx": "armv8.0_1", "neoverse-n1": better, "max": better} {
		r := decode(t, testkit.Exec(t, qemu.Command(t.Context(), model, runner, "check", from, "--json")).Want(t, 0))
		equal(t, "level on "+model, r.Level, level)
		wantComputed(t, r.Products, "CPU")
	}
}

func TestMuslRoot(t *testing.T) {
	testkit.Full(t)
	bwrap := testkit.Need(t, "bwrap")
	_, runner := foreign(t, matrix.LinuxMuslX64)
	from := testkit.Release(t, "linux-musl-x64/cpu/x64", "linux-x64/cpu/x64")
	equal(t, "check --platform", run(t, 0, "check", from, "--platform", "linux-musl-x64").Levels[0].Status, "ok")
	// The root holds musl's one file, the program and the release, and nothing of glibc.
	const musl = "/lib/ld-musl-x86_64.so.1"
	r := decode(
		t,
		testkit.Exec(t, exec.CommandContext(
			t.Context(),
			bwrap,
			"--ro-bind",
			musl,
			musl,
			"--ro-bind",
			runner,
			"/runner",
			"--ro-bind",
			from,
			"/dist",
			"--ro-bind",
			"/proc",
			"/proc",
			"--tmpfs",
			"/cache",
			"--setenv",
			"GGMLPACK_CACHE",
			"/cache",
			"/runner",
			"check",
			"/dist",
			"--json",
		)).Want(t, 0),
	)
	equal(t, "platform", r.Platform, matrix.LinuxMuslX64)
	wantComputed(t, r.Products, "CPU")
}

func TestCheckSaysWhichLevelsItCouldNotRun(t *testing.T) {
	m := newMachine(t, "", "")
	testkit.Need(t, "qemu-x86_64")
	r := run(t, 0, "check", m.cpuRelease(), "--platform", "linux-x64", "--runner", testkit.Binary(t))
	for i, model := range []string{"qemu64", "Haswell"} {
		equal(t, model, []any{r.Levels[i].Status, strings.HasSuffix(r.Levels[i].RanOn, model)}, "[ok true]")
	}
	// The same files under other names stand for bundles that nothing here can run.
	relabel := func(old, replacement string) string {
		dir := filepath.Join(t.TempDir(), "dist")
		must(t, os.CopyFS(dir, os.DirFS(m.cpuRelease())))
		index, err := os.ReadFile(filepath.Join(dir, "index.json"))
		must(t, err)
		return testkit.Write(t, dir, map[string]string{"index.json": strings.ReplaceAll(string(index), old, replacement)})
	}
	r = run(t, 0, "check", relabel(`"bmi2"`, `"amx-int8"`), "--platform", "linux-x64", "--runner", testkit.Binary(t))
	equal(t, "statuses", []string{r.Levels[0].Status, r.Levels[1].Status}, "[ok not-run]")
	testkit.Ggmlpack(
		t,
		"check",
		relabel(`"linux-x64"`, `"osx-x64"`),
		"--platform",
		"macos-x64",
	).Want(t, 1, "not run: no emulator runs osx-x64",
		"no level of osx-x64")
}

func TestEveryLockedVersionLoads(t *testing.T) {
	testkit.Full(t)
	for _, version := range []string{"0.17.0", "0.24.0", "0.27.0", "1.1.1"} {
		r := run(t, 0, "check", testkit.Release(t, "--ggml", version, "linux-x64/cpu/x64"), "--ggml", version)
		equal(t, version, []any{r.Devices[0].Type, r.Devices[0].Memory > 0}, "[cpu true]")
		wantComputed(t, r.Products, "CPU")
	}
}
