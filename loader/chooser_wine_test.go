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
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// The stand-in driver goes in System32, so this test has a wine prefix of its own.
func TestChooserUnderWine(t *testing.T) {
	testkit.Full(t)
	const mingw = "x86_64-w64-mingw32-gcc"
	from := withChooser(t, filepath.Join(t.TempDir(), "dist"), "win-x64/cpu/x64")
	cache := t.TempDir()
	work := filepath.Join(t.TempDir(), "work")
	wine, err := emulate.New(t.Context(), cache, matrix.WinX64, "")
	must(t, err)
	t.Cleanup(func() {
		stop := exec.CommandContext(context.Background(), testkit.Need(t, "wineserver"), "--wait")
		stop.Env = wine.Command(t.Context(), "", "").Env
		_ = stop.Run()
	})
	index, err := loader.InstallAll(t.Context(), loader.FS(os.DirFS(from)), work, matrix.WinX64)
	must(t, err)
	include := "-I" + filepath.Join(work, "include")
	library := func(out, source string, flags ...string) string {
		return testkit.Compile(t, mingw, out, source, append(flags, "-shared", "-w", "-Itestdata", include)...)
	}
	var staged []release.Staged
	stage := func(part bundles.Part, role bundles.Role, path string) {
		part.Platform = matrix.WinX64
		next, err := release.Stage(t.TempDir(), part,
			[]release.Input{{Path: filepath.Base(path), Role: role, Source: path}})
		must(t, err)
		staged = append(staged, next)
	}
	for _, backend := range []matrix.Backend{matrix.CUDA12, matrix.CUDA13} {
		major := strings.TrimPrefix(string(backend), "cuda")
		dir := t.TempDir()
		cudart := library(filepath.Join(dir, "cudart64_"+major+".dll"),
			fmt.Sprintf("const char *runtime_origin(void) { return %q; }", "runtime "+major))
		stage(bundles.Part{Kind: bundles.KindRuntime, Backend: backend}, bundles.RoleLibrary, cudart)
		stage(
			bundles.Part{
				Kind:     bundles.KindBackend,
				Backend:  backend,
				Requires: []bundles.Requirement{cudaDriver(major + ".0"), gpuTargets("sm_89")},
			},
			bundles.RoleModule,
			library(
				filepath.Join(dir, "ggml-cuda.dll"),
				`#include "module.c"`,
				`-DNAME="CUDA"`,
				`-DCARDS="CUDA_STANDIN"`,
				`-DVISIBLE="CUDA_VISIBLE_DEVICES"`,
				"-DRUNTIME",
				fmt.Sprintf("-DCPU=%q",
					wine.Path(filepath.Join(work, "ggml-cpu-x64.dll"))),
				filepath.Join(work, "ggml-base.dll"),
				cudart,
			),
		)
	}
	_, err = release.Add(t.Context(), from, *index, staged)
	must(t, err)
	dir := filepath.Join(t.TempDir(), "Prógram Filés 日本語", "ggml")
	testkit.Ggmlpack(t, "install", from, dir, "--platform", "win-x64").Want(t, 0)
	compile := func(name, source string) string {
		return testkit.Compile(t, mingw, filepath.Join(t.TempDir(), name), source, include, "-L"+work, "-lggml",
			"-lggml-base")
	}
	stock := compile("stock.exe", stockSource)
	start := func(program string, env ...string) testkit.Result {
		t.Helper()
		cmd := wine.Command(t.Context(), "", program)
		cmd.Env = append(
			append(cmd.Env, "WINEPATH="+wine.Path(dir), "GGMLPACK_CACHE="+wine.Path(filepath.Join(cache, "störe")),
				"CUDA_STANDIN="+pascal+";"+ada),
			env...)
		return testkit.Exec(t, cmd)
	}
	withRuntime := func(want string, env ...string) {
		t.Helper()
		log := filepath.Join(t.TempDir(), "log")
		start(
			stock,
			append(env, "STANDIN_LOG="+wine.Path(log))...).Want(t, 0,
			"best=CUDA0 (Ada) backends=CUDA,CPU, devices=2")
		notes, err := os.ReadFile(log)
		equal(t, "the last runtime used", []any{strings.HasSuffix(strings.TrimSpace(string(notes)), want), err},
			"[true <nil>]")
	}

	start(stock).Want(t, 0, "backends=CPU, devices=1")
	library(filepath.Join(cache, "emulate", "wine", "drive_c", "windows", "system32", "nvcuda.dll"),
		`#include "libcuda.c"`)
	withRuntime("runtime 13")
	withRuntime("runtime 12", "CUDA_STANDIN_VERSION=12040")
	start(stock, "CUDA_STANDIN_FAULT=segfault").Want(t, 0, "backends=CPU, devices=1", "crashed")
	start(stock, "GGML_STANDIN_FAULT_CUDA=abort").Want(t, 0, "backends=CPU, devices=1", "crashed")
	start(stock, "GGMLPACK_BACKEND=cpu").Want(t, 0, "backends=CPU, devices=1")
	start(compile("api.exe", `
#include <stdio.h>
#include "ggml-backend.h"
#include "ggmlpack.h"
int main(void) {
    int status = ggmlpack_open("{\"only\": [\"cuda12\"]}", NULL, NULL);
    printf("status=%d first=%s %s", status, ggml_backend_dev_name(ggmlpack_device(0)), ggmlpack_plan());
}`)).Want(t, 0, "status=0 first=CUDA0", `"chosen":["cuda12","cpu"]`)
	must(t, os.Remove(filepath.Join(dir, "ggmlpack-chooser.exe")))
	start(stock).Want(t, 0, "backends=CPU, devices=1", "ggmlpack-chooser.exe cannot start")
}
