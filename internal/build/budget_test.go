//go:build linux && amd64

package build_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

func TestStepsOfAllTreesAndBuildsStayWithinTheCores(t *testing.T) {
	w := newWorkshop(t)
	w.env = append(w.env, "GOMAXPROCS=2")
	// A third compile at once finds no slot, and fails.
	w.must(os.WriteFile(w.path("launcher"), []byte(`#!/bin/sh
here=$(dirname "$0")
mkdir "$here/one" 2>/dev/null && slot=one || { mkdir "$here/two" && slot=two; } || exit 1
sleep 0.3
"$@" && rmdir "$here/$slot"
`), 0o755))
	other := w.buildCommand("linux-x64/cpu/x64", "--launcher", "./launcher", "--out", "other")
	w.must(other.Start())
	w.build("linux-x64/rpc/haswell", "linux-x64/cpu/skylakex", "--launcher", "./launcher").Want(t, 0)
	w.must(other.Wait())
}

// startUntil starts a build, and returns once it has said this.
func (w *workshop) startUntil(said string, args ...string) *exec.Cmd {
	w.Helper()
	log, err := os.Create(w.path("said"))
	w.must(err)
	defer log.Close()
	cmd := w.buildCommand(args...)
	cmd.Stderr = log
	w.must(cmd.Start())
	eventually(w.T, "the build says "+said, func() bool {
		text, _ := os.ReadFile(log.Name())
		return strings.Contains(string(text), said)
	})
	return cmd
}

func TestEveryWaitIsToldAndJobsDoesNotWait(t *testing.T) {
	w := newWorkshop(t)
	release, err := fsutil.Lease(t.Context(), w.path("cache/budget"), "lease-9999-0-ANOTHER")
	w.must(err)
	w.build("linux-x64/cpu/x64", "--jobs", "1").Want(t, 0)
	waiting := w.startUntil("waiting for the job budget", "linux-x64/cpu/haswell")
	release()
	w.must(waiting.Wait())

	release, err = fsutil.LockFolder(t.Context(), w.path("dist"))
	w.must(err)
	waiting = w.startUntil("waiting for another process, which holds the lock dist/.lock", "linux-x64/cpu/x64")
	release()
	w.must(waiting.Wait())
}

func TestGeneratedSourcesTakeTheBudgetStepByStep(t *testing.T) {
	w := newWorkshop(t)
	w.env = append(w.env, "GOMAXPROCS=4", "VULKAN_SDK="+w.path("sdk"), "GGMLPACK_CACHE="+w.path("a cache"))
	w.write("sdk/bin/glslc", "")
	w.write("sdk/include/spirv/unified1/spirv.hpp", "")
	w.write("sdk/include/vulkan/vulkan_core.h", "VKAPI_CALL vkCreateInstance(")
	backends, err := os.ReadFile(w.path("source/src/CMakeLists.txt"))
	w.must(err)
	w.write(
		"source/src/CMakeLists.txt",
		string(
			backends,
		)+"option(GGML_VULKAN \"\" OFF)\nggml_add_backend(Vulkan)\nif(GGML_VULKAN)\nadd_subdirectory(ggml-vulkan)\nendif()\n",
	)
	w.write("generate", `ls "$GGMLPACK_CACHE/budget" >"$(dirname "$0")/leases"; echo 'int shader;' >shader.c`)
	w.write(
		"source/src/ggml-vulkan/CMakeLists.txt",
		`add_custom_command(OUTPUT shader.c COMMAND sh "`+w.path("generate")+`")
add_module(ggml-vulkan ../ggml-rpc/first.c ../ggml-rpc/second.c ${CMAKE_CURRENT_BINARY_DIR}/shader.c)
`,
	)
	w.build("linux-x64/cpu/x64").Want(t, 0)
	w.build("linux-x64/vulkan/x64").Want(t, 0)
	leases, _ := os.ReadFile(w.path("leases"))
	if strings.Count(string(leases), "lease-") != 1 || !strings.Contains(string(leases), "lease-1-") {
		t.Errorf("while one step generated, the leases were:\n%s", leases)
	}
}
