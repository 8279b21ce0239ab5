package loader_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
)

func TestUnchangedProgramGetsTheLoadersChoice(t *testing.T) {
	for name, c := range map[string]struct {
		cuda, vulkan, env string
		want              []string
	}{
		"new driver":       {hopper, hopper, "", []string{"best=CUDA0 (Hopper) backends=CUDA,CPU, devices=2", "cuda13/libggml-cuda.so"}},
		"old driver":       {hopper, hopper, "CUDA_STANDIN_VERSION=12040", []string{"backends=CUDA,CPU,", "cuda12/libggml-cuda.so", "driver-too-old"}},
		"ancient driver":   {hopper, hopper, "CUDA_STANDIN_VERSION=11080", []string{"best=Vulkan0 (Hopper) backends=Vulkan,CPU,"}},
		"crashing driver":  {hopper, hopper, "CUDA_STANDIN_FAULT=segfault", []string{"backends=Vulkan,CPU,", "crashed"}},
		"crashing module":  {hopper, "", "GGML_STANDIN_FAULT_CUDA=abort", []string{"backends=CPU, devices=1", "stand-in gives up"}},
		"no card":          {"", "", "", []string{"backends=CPU, devices=1"}},
		"no driver":        {hopper, hopper, "LD_LIBRARY_PATH=", []string{"backends=CPU, devices=1"}},
		"a route per card": {ada, ada + ";" + bigIGPU, "", []string{"best=CUDA0 (Ada) backends=CUDA,Vulkan,CPU,"}},
		"on request":       {hopper, hopper, "GGMLPACK_BACKEND=vulkan", []string{"backends=Vulkan,CPU,"}},
		"request not met":  {"", hopper, "GGMLPACK_BACKEND=cuda", []string{"backends=CPU,", "only the CPU is used", "cuda was asked for and cannot be used"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, c.cuda, c.vulkan)
			if variable, value, ok := strings.Cut(c.env, "="); ok {
				t.Setenv(variable, value)
			}
			level := run(t, 0, "pick", a.cpuRelease(), "--backend", "cpu").Level
			result := a.stock().Want(t, 0, append(c.want, "libggml-cpu-"+level+".so")...)
			equal(t, "CPU levels loaded", strings.Count(result.Stderr, "loaded CPU backend"), 1)
		})
	}
}

func TestChooserOpensNoDriverForTheCPU(t *testing.T) {
	a := newApp(t, hopper, hopper)
	touched()
	a.stock("GGMLPACK_BACKEND=cpu").Want(t, 0, "backends=CPU, devices=1")
	equal(t, "touched", touched(), "")
}

func TestEveryWayIntoGGMLMakesTheOneChoice(t *testing.T) {
	a := newApp(t, turing+";"+ada, "")
	for _, steps := range [][]string{
		{}, {"load_all=" + a.dir}, {"load_all=" + a.dir + "/", "load_all"}, {"list", "load_all"}, {"load_all=" + t.TempDir()},
		{"chdir=" + a.dir, "load_all=."}, {"daemon"}, {"log"}, {"open"},
	} {
		a.steps(
			append(steps, "list", "getenv=CUDA_VISIBLE_DEVICES")...).Want(t, 0,
			"list=CUDA0,CPU;\nCUDA_VISIBLE_DEVICES=1\n")
	}
	a.steps("threads").Want(t, 0, "2 2 2 2 ")

	cmd := a.command("steps", "chdir=/", "list")
	cmd.Dir = filepath.Dir(a.dir)
	cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH=ggml:"+a.path("drivers"))
	testkit.Exec(t, cmd).Want(t, 0, "list=CUDA0,CPU;")
}

func TestUnloadedBackendsComeBackOnlyWhenAskedFor(t *testing.T) {
	a := newApp(t, hopper, hopper)
	a.steps("load_all", "unload", "list", "load_all", "list").Want(t, 0, "list=CPU;\nlist=CPU,CUDA0;")
	a.steps("load_all", "unload", "unload", "list", "load_all", "list").Want(t, 0, ";\nlist=CUDA0,CPU;")
	equal(t, "devices",
		a.steps("load="+filepath.Join(a.dir, "libggml-cpu-x64.so"), "unload", "list").Want(t, 0).Stdout, ";\n")
}

func TestApplicationsOwnChoiceStands(t *testing.T) {
	a := newApp(t, hopper, hopper)
	a.steps(
		"load="+filepath.Join(a.dir, "libggml-cpu-x64.so"),
		"load_all="+a.dir,
		"list",
		"open",
	).Want(t, 0, "list=CPU;",
		"status=4")
	equal(t, "chosen by the Go loader",
		descriptions(run(t, 0, "check", a.release, "--backend", "vulkan").Devices), "[Vulkan0=Hopper]")
	for _, from := range []string{a.release, a.dir} {
		result := testkit.Ggmlpack(t, "exec", from, "--backend", "vulkan", "--", a.path("programs", "steps"),
			"list", "load_all", "list")
		result.Want(t, 0, "list=Vulkan0,CPU;\nlist=Vulkan0,CPU;")
	}
}

func TestModuleThatFailsOnlyInTheApplicationIsReplaced(t *testing.T) {
	a := newApp(t, hopper, "")
	other := testkit.Compile(t, "gcc", filepath.Join(t.TempDir(), "libcudart.so.13"), "int other;", "-shared",
		"-Wl,-soname,libcudart.so.13")
	program := stockProgram(t, a.path("programs", "with-its-own-runtime"), a.dir,
		"-Wl,--no-as-needed,-rpath,"+filepath.Dir(other), other)
	testkit.Exec(
		t,
		a.command(filepath.Base(program)),
	).Want(t, 0, "backends=CUDA,CPU,", "cuda12/libggml-cuda.so",
		"undefined symbol: runtime_origin")
}

func TestPlanNamesWhatOpenLoads(t *testing.T) {
	a := newApp(t, turing+";"+ada, turing+";"+ada)
	opened := run(t, 0, "devices", a.dir)
	for origin, text := range map[string]string{
		"command":   testkit.Ggmlpack(t, "plan", a.dir, "--json").Want(t, 0).Stdout,
		"API":       a.steps("plan").Want(t, 0).Stdout,
		"companion": testkit.Exec(t, exec.CommandContext(t.Context(), filepath.Join(a.dir, "ggmlpack-chooser"))).Want(t, 0).Stdout,
	} {
		plan := decodePlan(t, text)
		equal(t, origin, []any{plan.Format, plan.Choice, descriptions(plan.Devices)},
			[]any{1, opened.Choice, descriptions(opened.Devices)})
		equal(t, "variables", plan.Variables, "[{CUDA_VISIBLE_DEVICES 1}]")
		cuda := filepath.Join(a.dir, "cuda13")
		equal(
			t,
			"module",
			plan.Modules[0],
			loader.Module{
				Backend:   "cuda13",
				Path:      cuda + "/libggml-cuda.so",
				Libraries: []string{cuda + "/libcudart.so.13"},
				Devices:   1,
			},
		)
	}
	testkit.Ggmlpack(t, "plan", a.release).Want(t, 0, "CUDA_VISIBLE_DEVICES=1", "libggml-vulkan.so")
}

func TestPlanOfFormat1IsFollowed(t *testing.T) {
	a := newApp(t, "", "")
	sample, err := os.ReadFile(filepath.Join(testkit.Root(), "internal", "chooser", "testdata", "plan-format-1.json"))
	must(t, err)
	t.Setenv("CUDA_STANDIN", pascal+";"+ada)
	text := strings.NewReplacer("/opt/app", a.dir, "cpu-haswell", "cpu-x64").Replace(string(sample))
	t.Setenv("GGMLPACK_PLAN",
		filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{"plan.json": "\ufeff" + text}), "plan.json"))
	a.stock().Want(t, 0, "best=CUDA0 (Ada) backends=CUDA,CPU, devices=2", "cuda12/libggml-cuda.so",
		"ggmlpack: cuda13: it needs CUDA 13.0")
	equal(t, "the sample in Go", decodePlan(t, text).Modules[0].Libraries, []string{a.dir + "/cuda12/libcudart.so.12"})
	// Another bundle in a child process does not take this one's plan.
	a.reinstalled("--backend", "vulkan").stock().Want(t, 0, "backends=CPU,")
}
