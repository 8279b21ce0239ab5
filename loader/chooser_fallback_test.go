package loader_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func (a app) bestLevel() string { return run(a.t, 0, "pick", a.cpuRelease(), "--backend", "cpu").Level }

func (a app) companion() string { return filepath.Join(a.dir, "ggmlpack-chooser") }

func (a app) replaceCompanion(script string) {
	must(a.t, os.Remove(a.companion()))
	must(a.t, os.WriteFile(a.companion(), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

func TestWithoutTheCompanionTheBestLevelIsLoaded(t *testing.T) {
	a := newApp(t, hopper, "").reinstalled()
	level := a.bestLevel()
	plan := filepath.Join(t.TempDir(), "plan.json")
	must(t, os.WriteFile(plan, []byte(testkit.Ggmlpack(t, "plan", a.dir, "--json").Want(t, 0).Stdout), 0o644))
	onlyTheCPU := func(result testkit.Result, why string) {
		t.Helper()
		result.Want(t, 0, "backends=CPU, devices=1", "libggml-cpu-"+level, "only the CPU is used, at level "+level, why)
	}

	must(t, os.Chmod(a.companion(), 0o644))
	onlyTheCPU(a.stock(), "cannot start (Permission denied)")
	a.steps("open", "plan").Want(t, 0, "status=1 ", fmt.Sprintf(`"level":%q,"chosen":["cpu"]`, level))
	a.stock("GGMLPACK_PLAN="+plan).Want(t, 0, "backends=CUDA,CPU,")
	onlyTheCPU(a.stock("GGMLPACK_PLAN="+a.companion()), "is not a plan")
	for script, why := range map[string]string{
		"echo out of memory; kill -9 $$":  "ended without a plan (out of memory)",
		`echo '{"format":2}'`:             "the plan has format 2",
		`echo '{"format":1,"modules":[{'`: "ended without a plan",
	} {
		a.replaceCompanion(script)
		onlyTheCPU(a.stock(), why)
	}

	a = a.reinstalled()
	must(t, os.Remove(filepath.Join(a.dir, "ggmlpack.json")))
	onlyTheCPU(a.stock(), "neither a release nor an installed folder")
}

func TestWithoutTheCompanionANamedBackendIsLoadedUntried(t *testing.T) {
	a := newApp(t, hopper, hopper).reinstalled()
	must(t, os.Remove(a.companion()))
	a.stock("GGMLPACK_BACKEND=CUDA").Want(t, 0, "backends=CUDA,CPU,", "is used without a trial")
	a.stock("GGMLPACK_BACKEND=vulkan, cuda12").Want(t, 0, "backends=Vulkan,CUDA,CPU,", "cuda12/libggml-cuda.so")
	a.stock("GGMLPACK_BACKEND=cuda", "CUDA_STANDIN=").Want(t, 0, "backends=CPU,")
	testkit.Write(t, a.dir, map[string]string{"ggmlpack-options.json": `{"without": ["cuda"]}`})
	a.stock("GGMLPACK_BACKEND=cuda").Want(t, 0, "backends=CPU,")
}

func TestWithoutTheCompanionALevelNeedsTheSystemsSupport(t *testing.T) {
	a := newApp(t, "", "").reinstalled()
	must(t, os.Remove(a.companion()))
	check := func() {
		t.Helper()
		for cpu, level := range map[string]string{"Haswell": "haswell", "Haswell,-xsave": "x64", "Nehalem": "x64"} {
			cmd := exec.CommandContext(t.Context(), testkit.Need(t, "qemu-x86_64"), "-cpu", cpu,
				"-E", "LD_LIBRARY_PATH="+a.dir, a.path("programs", "stock"))
			testkit.Exec(t, cmd).Want(t, 0, "backends=CPU,", "at level "+level)
		}
	}
	check()
	must(t, os.Remove(filepath.Join(a.dir, "ggmlpack.json")))
	check()
}

func TestAFolderWhoseNameIsNotUTF8KeepsItsGPU(t *testing.T) {
	a := newApp(t, hopper, "").reinstalled()
	latin1 := filepath.Join(t.TempDir(), "caf\xe9")
	must(t, os.Rename(a.dir, latin1))
	a.dir = latin1
	a.stock().Want(t, 0, "backends=CUDA,CPU,", "libggml-cpu-"+a.bestLevel())
}

func TestTheChildOfAForkCanUseGGML(t *testing.T) {
	a := newApp(t, hopper, "")
	t.Run("after computing", func(t *testing.T) {
		a.steps("compute", "fork", "compute").Want(t, 0, "computed=85344\ncomputed=85344\nchild=0")
	})
	t.Run("while a module is being loaded", func(t *testing.T) {
		mark := filepath.Join(t.TempDir(), "loading")
		a.steps("stuck_log="+mark, "choose_until="+mark, "fork", "compute", "plan").
			Want(t, 0, "computed=85344", "was forked while a backend was starting", "child=0")
	})
	t.Run("while the companion is being asked", func(t *testing.T) {
		slow := a.reinstalled()
		mark := filepath.Join(t.TempDir(), "asked")
		t.Setenv("MARK", mark)
		t.Setenv("REAL", a.companion())
		// The first companion gives no answer, and ends with the program.
		slow.replaceCompanion(`[ -e "$MARK" ] && exec "$REAL" --serve; : >"$MARK"; cat >/dev/null`)
		slow.steps("choose_until="+mark, "fork", "list").Want(t, 0, "list=CUDA0,CPU;\nchild=0")
	})
}
