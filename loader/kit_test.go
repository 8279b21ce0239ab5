package loader_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const kitVariable = "LOADER_TEST_KIT"

// kit is a folder with real ggml for the CPU, and with stand-ins for GPU drivers and modules.
type kit string

func (k kit) path(names ...string) string { return filepath.Join(string(k), filepath.Join(names...)) }

// cpuRelease is real. gpuRelease adds stand-in cuda12, cuda13 and vulkan bundles. installed holds both levels and the headers.
func (k kit) cpuRelease() string { return k.path("cpu") }
func (k kit) gpuRelease() string { return k.path("gpu") }
func (k kit) installed() string  { return k.path("installed") }

var built struct {
	sync.Once
	dir  kit
	done bool
}

func removeKit() {
	if built.dir != "" {
		_ = os.RemoveAll(string(built.dir))
	}
}

func getKit(t testing.TB) kit {
	t.Helper()
	if dir := os.Getenv(kitVariable); dir != "" {
		return kit(dir)
	}
	testkit.Need(t, "gcc")
	built.Do(func() {
		dir, err := os.MkdirTemp("", "loader-kit-")
		must(t, err)
		built.dir = kit(dir)
		built.dir.build(t, testkit.Release(t))
		built.done = true
	})
	testkit.Only(t, built.done, "the first test that needed real ggml says why there is none")
	return built.dir
}

func (k kit) compile(t testing.TB, out, source string, flags ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", source))
	must(t, err)
	return testkit.Compile(
		t,
		"gcc",
		out,
		string(text),
		append([]string{"-shared", "-fPIC", "-Itestdata", "-Wl,-soname," + filepath.Base(out)}, flags...)...)
}

func (k kit) module(t testing.TB, out, name, cards, visible string, flags ...string) string {
	t.Helper()
	return k.compile(t, out, "module.c", append(
		flags,
		fmt.Sprintf("-DNAME=%q",
			name),
		fmt.Sprintf("-DCARDS=%q", cards),
		fmt.Sprintf("-DVISIBLE=%q", visible),
		fmt.Sprintf("-DCPU=%q", k.path("worker.so")),
		"-I"+filepath.Join(k.installed(),
			"include"),
		"-L"+k.installed(),
		"-lggml-base",
		"-ldl",
		"-Wl,--enable-new-dtags,-rpath,$ORIGIN",
	)...)
}

func runtimeLibrary(t testing.TB, path, origin string) string {
	t.Helper()
	return testkit.Compile(t, "gcc", path, fmt.Sprintf("const char *runtime_origin(void) { return %q; }", origin),
		"-shared", "-fPIC", "-Wl,-soname,"+filepath.Base(path))
}

func (k kit) build(t testing.TB, from string) {
	ctx := context.Background()
	original := os.DirFS(from)
	must(t, os.CopyFS(k.cpuRelease(), original))
	must(t, os.CopyFS(k.gpuRelease(), original))
	index, err := loader.InstallAll(ctx, loader.FS(original), k.installed(), matrix.LinuxX64)
	must(t, err)
	worker, err := os.ReadFile(filepath.Join(k.installed(), "libggml-cpu-x64.so"))
	must(t, err)
	must(t, os.WriteFile(k.path("worker.so"), worker, 0o755))
	k.compile(t, k.path("drivers", "libcuda.so.1"), "libcuda.c")
	k.compile(t, k.path("drivers", "libvulkan.so.1"), "libvulkan.c")

	var staged []release.Staged
	stage := func(kind bundles.Kind, backend matrix.Backend, role bundles.Role, path string, requires ...bundles.Requirement) {
		part := bundles.Part{Kind: kind, Platform: matrix.LinuxX64, Backend: backend, Requires: requires}
		next, err := release.Stage(k.path("parts"), part,
			[]release.Input{{Path: filepath.Base(path), Role: role, Source: path}})
		must(t, err)
		staged = append(staged, next)
	}
	for backend, targets := range map[matrix.Backend]string{matrix.CUDA12: "sm_61 sm_89 sm_90", matrix.CUDA13: "sm_89 sm_90"} {
		major := strings.TrimPrefix(string(backend), "cuda")
		cudart := runtimeLibrary(t, k.path(string(backend), "libcudart.so."+major), "bundled runtime "+major)
		stage(bundles.KindRuntime, backend, bundles.RoleLibrary, cudart)
		module := k.module(t, k.path(string(backend), "libggml-cuda.so"), "CUDA", "CUDA_STANDIN",
			"CUDA_VISIBLE_DEVICES", "-DRUNTIME", cudart)
		stage(bundles.KindBackend, backend, bundles.RoleModule, module, cudaDriver(major+".0"), gpuTargets(targets))
	}
	stage(bundles.KindBackend, matrix.Vulkan, bundles.RoleModule,
		k.module(t, k.path("vulkan", "libggml-vulkan.so"), "Vulkan", "VK_STANDIN", "GGML_VK_VISIBLE_DEVICES"))
	k.module(t, k.path("hip", "libggml-hip.so"), "ROCm", "HIP_STANDIN", "HIP_VISIBLE_DEVICES")
	_, err = release.Add(ctx, k.gpuRelease(), *index, staged)
	must(t, err)
}

// Cards for the stand-in drivers, as testdata/standin.h reads them.
const (
	hopper   = "Hopper,2,90,26,80"
	ada      = "Ada,2,89,2,24"
	pascal   = "Pascal,2,61,3,8"
	turing   = "Turing,2,75,4,8"
	bigIGPU  = "Iris,1,0,5,128"
	lavapipe = "llvmpipe,4,0,6,256"
)

// machine sets the environment up as a machine with stand-in drivers, an empty store and no helper programs.
type machine struct {
	kit
	t testing.TB
}

func newMachine(t testing.TB, cuda, vulkan string) machine {
	t.Helper()
	k := getKit(t)
	testkit.Binary(t)
	for name, value := range map[string]string{
		kitVariable: string(k), "GGMLPACK_CACHE": t.TempDir(), "LD_LIBRARY_PATH": k.path("drivers"),
		"CUDA_STANDIN": cuda, "VK_STANDIN": vulkan, "STANDIN_LOG": filepath.Join(t.TempDir(), "log"),
	} {
		t.Setenv(name, value)
	}
	for _, name := range []string{"CUDA_VISIBLE_DEVICES", "GGML_VK_VISIBLE_DEVICES"} {
		t.Setenv(name, "")
		must(t, os.Unsetenv(name))
	}
	return machine{k, t}
}

// touched returns what the stand-ins have noted since the last call.
func touched() string {
	log, _ := os.ReadFile(os.Getenv("STANDIN_LOG"))
	_ = os.Remove(os.Getenv("STANDIN_LOG"))
	return string(log)
}

func (m machine) devices(status int, flags ...string) report {
	m.t.Helper()
	return run(m.t, status, append([]string{"devices", m.gpuRelease()}, flags...)...)
}

func descriptions(devices []loader.Device) []string {
	var texts []string
	for _, d := range devices {
		if d.Type != loader.TypeCPU {
			texts = append(texts, d.Name+"="+d.Description)
		}
	}
	return texts
}

func cudaDriver(version string) bundles.Requirement {
	return bundles.Requirement{Type: bundles.RequireCUDADriver, Min: version}
}

// gpuTargets reads names such as "sm_89 compute_80@12.8", where @ gives the driver that the code needs.
func gpuTargets(names string) bundles.Requirement {
	requirement := bundles.Requirement{Type: bundles.RequireGPUTargets}
	for name := range strings.FieldsSeq(names) {
		name, driver, _ := strings.Cut(name, "@")
		requirement.Targets = append(requirement.Targets, bundles.GPUTarget{Name: name, Driver: driver})
	}
	return requirement
}

// stockProgram builds a C program that knows nothing of ggmlpack, against the ggml installed in dir.
func stockProgram(t testing.TB, out, dir string, flags ...string) string {
	t.Helper()
	return testkit.Compile(
		t,
		"gcc",
		out,
		stockSource,
		append(flags, "-I"+filepath.Join(dir, "include"), "-L"+dir, "-Wl,-rpath-link,"+dir, "-lggml", "-lggml-base")...)
}

const stockSource = `
#include <stdio.h>
#include "ggml-backend.h"
int main(int argc, char **argv) {
    ggml_backend_load_all();
    ggml_backend_t best = ggml_backend_init_best();
    if (!best) return 3;
    ggml_backend_dev_t device = ggml_backend_get_device(best);
    printf("best=%s (%s) backends=", ggml_backend_dev_name(device), ggml_backend_dev_description(device));
    for (size_t i = 0; i < ggml_backend_reg_count(); i++) printf("%s,", ggml_backend_reg_name(ggml_backend_reg_get(i)));
    printf(" devices=%zu\n", ggml_backend_dev_count());
    ggml_backend_free(best);
    return argc - 1;
}`
