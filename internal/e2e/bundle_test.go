package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func command(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, program), args...)
	cmd.Dir = dir
	return cmd
}

func run(t *testing.T, dir, program string, args ...string) testkit.Result {
	t.Helper()
	return testkit.Exec(t, command(t, dir, program, args...))
}

// unpacked packs a release and unpacks one bundle's archive with the system's tar, into an awkward folder.
func unpacked(t *testing.T, dist, bundle string) string {
	t.Helper()
	testkit.Ggmlpack(t, "pack", dist, "--format", "tar").Want(t, 0)
	dir := testkit.Write(t, filepath.Join(t.TempDir(), "my bundle é"), map[string]string{".keep": ""})
	run(t, dir, "tar", "--strip-components=1", "-xf", filepath.Join(dist, bundle+".tar.gz")).Want(t, 0)
	return dir
}

func needLockedTools(t *testing.T) {
	t.Helper()
	if _, err := toolchains.Client(); err != nil {
		testkit.Lacks(t, "micromamba")
	}
}

// stockProgram uses nothing of ours: it computes (1 2; 3 4) times (5 6) through ggml's own discovery.
const stockProgram = `
#include <stdio.h>
#include "ggml.h"
#include "ggml-alloc.h"
#include "ggml-backend.h"

int main(int argc, char **argv) {
	ggml_backend_load_all_from_path(argv[argc - 1]);
	ggml_backend_t backend = ggml_backend_init_best();
	if (!backend) return 1;
	struct ggml_context *ctx = ggml_init((struct ggml_init_params){1 << 20, NULL, true});
	struct ggml_tensor *a = ggml_new_tensor_2d(ctx, GGML_TYPE_F32, 2, 2), *b = ggml_new_tensor_2d(ctx, GGML_TYPE_F32, 2, 1);
	struct ggml_tensor *product = ggml_mul_mat(ctx, a, b);
	struct ggml_cgraph *graph = ggml_new_graph(ctx);
	ggml_build_forward_expand(graph, product);
	ggml_backend_alloc_ctx_tensors(ctx, backend);
	float left[] = {1, 2, 3, 4}, right[] = {5, 6}, result[2];
	ggml_backend_tensor_set(a, left, 0, sizeof left);
	ggml_backend_tensor_set(b, right, 0, sizeof right);
	ggml_backend_graph_compute(backend, graph);
	ggml_backend_tensor_get(product, result, 0, sizeof result);
	printf("%s: %g %g\n", ggml_backend_name(backend), result[0], result[1]);
	return 0;
}
`

func withNoVariables(cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = []string{}
	return cmd
}

func TestAnUnpackedBundleServesStockGGML(t *testing.T) {
	t.Parallel()
	bundle := unpacked(t, testkit.Release(t), "ggml-1.1.1-linux-x64-cpu")
	work := t.TempDir()
	program := testkit.Compile(t, "gcc", filepath.Join(work, "by-hand"), stockProgram,
		"-I", filepath.Join(bundle, "include"), "-L", bundle, "-lggml", "-lggml-base", "-Wl,-rpath,"+bundle)
	testkit.Exec(t, withNoVariables(command(t, "/", program, bundle))).Want(t, 0, "CPU: 17 39")

	testkit.Write(t, work, map[string]string{"main.c": stockProgram, "CMakeLists.txt": `
cmake_minimum_required(VERSION 3.19)
project(user C)
find_package(ggml 1.1 REQUIRED)
add_executable(by-cmake main.c)
target_link_libraries(by-cmake ggml::ggml)
`})
	run(t, work, "cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_PREFIX_PATH="+bundle).Want(t, 0)
	run(t, work, "cmake", "--build", "build").Want(t, 0)
	testkit.Exec(
		t,
		withNoVariables(command(t, "/", filepath.Join(work, "build", "by-cmake"), bundle)),
	).Want(t, 0,
		"CPU: 17 39")
	for _, license := range []string{"ggml", "libgomp"} {
		must(os.Stat(filepath.Join(bundle, "licenses", license, "LICENSE")))(t)
	}
}

func TestTheArchiveOfAnotherBackendServesTheCPUToo(t *testing.T) {
	t.Parallel()
	dist := testkit.Release(t, "linux-x64/rpc/x64")
	bundle := unpacked(t, dist, "ggml-1.1.1-linux-x64-rpc")
	for _, from := range []string{bundle, filepath.Join(dist, "ggml-1.1.1-linux-x64-rpc.tar.gz")} {
		testkit.Ggmlpack(t, "check", from).Want(t, 0, "level", "x64", "reference")
	}
	testkit.Ggmlpack(t, "install", bundle, t.TempDir(), "--all").Want(t, 0, "cpu, rpc")
}

func TestLockedOutputNeedsOnlyAnOldGlibc(t *testing.T) {
	t.Parallel()
	needLockedTools(t)
	bundle := unpacked(t, testkit.Release(t), "ggml-1.1.1-linux-x64-cpu")
	cache := must(fsutil.CacheRoot())(t)
	for _, name := range []string{"libggml.so.1", "libggml-base.so.1", "libggml-cpu-x64.so", "libggml-cpu-haswell.so", "libgomp.so.1"} {
		path := filepath.Join(bundle, name)
		file := must(binfile.Open(path))(t)
		if slices.Contains(file.ImportNames(), "libstdc++.so.6") ||
			strings.Contains(name, "cpu") && !slices.Contains(file.ImportNames(), "libgomp.so.1") {
			t.Errorf("%s imports %q", name, file.ImportNames())
		}
		// The binutils' reading is independent of ours.
		for word := range strings.FieldsSeq(run(t, bundle, "readelf", "--version-info", name).Want(t, 0, "GLIBC_").Stdout) {
			if version, ok := strings.CutPrefix(word, "GLIBC_"); ok && base.CompareVersions(version, "2.28") > 0 {
				t.Errorf("%s needs %s", name, word)
			}
		}
		if strings.Contains(string(must(os.ReadFile(path))(t)), cache) {
			t.Errorf("%s names the folder it was built in", name)
		}
	}
}

func TestAModulesExceptionReachesTheApplication(t *testing.T) {
	t.Parallel()
	needLockedTools(t)
	bundle := unpacked(t, testkit.Release(t), "ggml-1.1.1-linux-x64-cpu")
	compiler := must(must(toolchains.LoadLock(""))(t).Compiler(must(fsutil.CacheRoot())(t), matrix.LinuxX64))(t)
	for _, set := range compiler.Sets {
		must(true, set.Install(t.Context(), nil))(t)
	}
	module := testkit.Compile(t, compiler.CXX[0], filepath.Join(bundle, "libthrows.so"),
		"#include <stdexcept>\nextern \"C\" void fail() { throw std::runtime_error(\"out of device memory\"); }",
		append(strings.Fields(compiler.LinkFlags), "-shared", "-fPIC")...)
	application := testkit.Compile(t, "g++", filepath.Join(bundle, "application"), `
#include <cstdio>
#include <dlfcn.h>
#include <stdexcept>
#include "ggml-backend.h"
int main(int, char **argv) {
	ggml_backend_load_all();
	try {
		((void (*)())dlsym(dlopen(argv[1], RTLD_NOW), "fail"))();
	} catch (const std::runtime_error &error) {
		printf("caught: %s\n", error.what());
	}
}`, "-I", filepath.Join(bundle, "include"), "-L", bundle, "-lggml", "-ldl", "-Wl,-rpath,$ORIGIN")
	run(t, bundle, application, module).Want(t, 0, "caught: out of device memory")
}

func TestStrayVariablesRebuildNothing(t *testing.T) {
	t.Parallel()
	wantTheUsualBytes(t, "nothing to compile")
}

func TestAColdBuildInAnAwkwardFolderGivesTheSameBytes(t *testing.T) {
	testkit.Full(t)
	wantTheUsualBytes(t, "install gcc", fsutil.CacheVariable+"="+filepath.Join(t.TempDir(), "my cache é"))
}

// wantTheUsualBytes builds from a shell that is set up for other work, and compares the archive with a clean build's.
func wantTheUsualBytes(t *testing.T, says string, variables ...string) {
	t.Helper()
	needLockedTools(t)
	clean := testkit.Release(t)
	stray := t.TempDir()
	cmd := command(t, stray, testkit.Binary(t), "build", "linux-x64/cpu/x64", "linux-x64/cpu/haswell", "--out", ".")
	cmd.Env = slices.Concat(os.Environ(), variables,
		[]string{"CFLAGS=-march=native", "CC=false", "CONDA_PREFIX=/nowhere", "LDFLAGS=-lmissing"})
	testkit.Exec(t, cmd).Want(t, 0, says)
	const archive = "ggml-1.1.1-linux-x64-cpu.tar.gz"
	for _, dist := range []string{clean, stray} {
		testkit.Ggmlpack(t, "pack", dist).Want(t, 0)
	}
	run(t, stray, "cmp", archive, filepath.Join(clean, archive)).Want(t, 0)
}

// wantLevels checks, under qemu, that each CPU model gets its level and computes correctly with it.
func wantLevels(t *testing.T, dist string, levels map[string]string) {
	t.Helper()
	for cpu, want := range levels {
		var checked struct{ Level string }
		output := run(
			t,
			dist,
			"qemu-x86_64",
			"-cpu",
			cpu,
			testkit.Binary(t),
			"check",
			dist,
			"--backend",
			"cpu",
			"--json",
		).Want(t,
			0).Stdout
		if err := json.Unmarshal([]byte(output), &checked); err != nil || checked.Level != want {
			t.Errorf("%s got level %q (%v), want %s", cpu, checked.Level, err, want)
		}
	}
}

func TestEachOfAllLevelsGoesToItsCPU(t *testing.T) {
	testkit.Full(t)
	dist := testkit.Release(t, "linux-x64/cpu")
	if levels := must(filepath.Glob(filepath.Join(dist, "part-linux-x64-cpu-*")))(t); len(levels) != 14 {
		t.Errorf("%d levels were built", len(levels))
	}
	wantLevels(
		t,
		dist,
		map[string]string{
			"qemu64":         "x64",
			"Nehalem":        "sse42",
			"SandyBridge":    "sandybridge",
			"Haswell":        "haswell",
			"Haswell,-xsave": "sse42",
		},
	)
}

func TestEveryLockedVersionBuildsAndComputes(t *testing.T) {
	testkit.Full(t)
	for _, version := range []string{"0.17.0", "0.24.0", "0.27.0"} {
		testkit.Ggmlpack(t, "check", testkit.Release(t, "linux-x64/cpu/x64", "--ggml", version)).Want(t, 0, version)
	}
}
