package loader_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestCUDAIsTheDefaultAndNeedsNoHelperProgram(t *testing.T) {
	m := newMachine(t, hopper, lavapipe+";"+hopper)
	t.Setenv("PATH", "")
	r := m.devices(0)
	equal(t, "chosen", r.Chosen, "[cuda13 cpu]")
	d := r.Devices[0]
	equal(t, "device", []any{d.Name, d.Type, d.Memory >> 30, d.PCI, d.UUID, d.Routes, d.Default},
		"[CUDA0 gpu 80 0000:1a:00.0 1a1a1a1a-1a1a-1a1a-1a1a-1a1a1a1a1a1a [cuda13 vulkan] true]")
	wantRejection(t, r.Rejected, matrix.CUDA12, loader.ReasonOutranked)
	wantRejection(t, r.Rejected, matrix.Vulkan, loader.ReasonOutranked, "GGMLPACK_BACKEND=vulkan")
	if log := touched(); strings.Contains(log, "Vulkan module") || strings.Contains(log, "runtime 12") {
		t.Errorf("a bundle that was not chosen was opened:\n%s", log)
	}
}

func TestCPUMeansNoDriverIsOpened(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	equal(t, "chosen by flag", m.devices(0, "--backend", "CPU").Chosen, "[cpu]")
	t.Setenv("GGMLPACK_BACKEND", " Cpu ")
	equal(t, "chosen by variable", m.devices(0).Chosen, "[cpu]")
	equal(t, "touched", touched(), "")
	equal(t, "the flag beats the variable", m.devices(0, "--backend", "vk").Chosen, "[vulkan cpu]")
	if log := touched(); strings.Contains(log, "cuda") {
		t.Errorf("CUDA was touched:\n%s", log)
	}
}

func TestOldDriverFallsBackAndSaysWhichWouldDo(t *testing.T) {
	m := newMachine(t, ada, ada)
	t.Setenv("CUDA_STANDIN_VERSION", "12040")
	r := m.devices(0)
	equal(t, "chosen", r.Chosen, "[cuda12 cpu]")
	wantRejection(t, r.Rejected, matrix.CUDA13, loader.ReasonDriverTooOld, "12.4", "580")
	t.Setenv("CUDA_STANDIN_VERSION", "11080")
	r = m.devices(0)
	equal(t, "chosen", r.Chosen, "[vulkan cpu]")
	wantRejection(t, r.Rejected, matrix.CUDA12, loader.ReasonDriverTooOld, "525")
	wantRejection(t, m.devices(1, "--backend", "cuda").Rejected, matrix.CUDA13, loader.ReasonDriverTooOld)
}

func TestCardWithoutCodeIsHiddenAndTakesAnotherRoute(t *testing.T) {
	m := newMachine(t, turing+";"+pascal+";"+ada, ada+";"+turing+";"+pascal)
	r := m.devices(0)
	equal(t, "chosen", r.Chosen, "[cuda12 vulkan cpu]")
	equal(t, "devices", descriptions(r.Devices), "[CUDA1=Ada CUDA0=Pascal Vulkan0=Ada Vulkan1=Turing Vulkan2=Pascal]")
	// The user's list renumbers the cards, and the loader's must stay within it.
	t.Setenv("CUDA_VISIBLE_DEVICES", "2,0")
	r = m.devices(0, "--backend", "cuda13")
	equal(t, "devices", descriptions(r.Devices), "[CUDA0=Ada]")
	wantRejection(t, r.Cards[1].Rejected, matrix.CUDA13, loader.ReasonNoGPUCode, "Turing", "sm_75")
}

func TestTypeOutranksMemoryAndSoftwareIsOnlyOnRequest(t *testing.T) {
	m := newMachine(t, "", lavapipe+";"+bigIGPU+";"+pascal)
	equal(t, "devices", descriptions(m.devices(0).Devices), "[Vulkan1=Pascal Vulkan0=Iris]")
	equal(t, "devices when named", descriptions(m.devices(0, "--backend", "vulkan").Devices),
		"[Vulkan1=Pascal Vulkan0=Iris]")
	t.Setenv("VK_STANDIN", lavapipe)
	wantRejection(t, m.devices(0).Rejected, matrix.Vulkan, loader.ReasonSoftwareDevice)
	wantRejection(t, m.devices(1, "--require-gpu").Rejected, matrix.CUDA13, loader.ReasonNoDevice)
	d := m.devices(0, "--backend", "vulkan").Devices[0]
	equal(t, "device on request", []any{d.Name, d.Type, d.Default}, "[Vulkan0 software true]")
}

func TestIdentitySurvivesRenumbering(t *testing.T) {
	m := newMachine(t, hopper+";"+ada, ada+";"+hopper)
	for _, order := range []string{hopper + ";" + ada, ada + ";" + hopper} {
		t.Setenv("CUDA_STANDIN", order)
		r := m.devices(0, "--all")
		equal(t, "cards", len(r.Cards), 2)
		equal(t, "default", r.Devices[0].Description, "Hopper")
		for _, d := range r.Devices[:4] {
			equal(t, d.Name+" "+d.Description, d.PCI,
				map[string]string{"Hopper": "0000:1a:00.0", "Ada": "0000:02:00.0"}[d.Description])
		}
	}
}

func TestMisbehavingDriverOrModuleCostsOnlyItsBackend(t *testing.T) {
	for _, variable := range []string{"CUDA_STANDIN_FAULT", "GGML_STANDIN_FAULT_CUDA"} {
		for fault, text := range map[string]string{"abort": "SIGABRT: abort; stand-in gives up", "segfault": "SIGSEGV", "exit": "exit status 0"} {
			t.Run(variable+"/"+fault, func(t *testing.T) {
				m := newMachine(t, hopper, hopper)
				t.Setenv(variable, fault)
				r := m.devices(0)
				equal(t, "chosen", r.Chosen, "[vulkan cpu]")
				wantRejection(t, r.Rejected, matrix.CUDA13, loader.ReasonCrashed, text)
			})
		}
	}
}

func TestATimeOutIsRememberedUntilTheDeadlineChanges(t *testing.T) {
	for _, variable := range []string{"CUDA_STANDIN_FAULT", "GGML_STANDIN_FAULT_CUDA"} {
		t.Run(variable, func(t *testing.T) {
			m := newMachine(t, hopper, "")
			if variable != "CUDA_STANDIN_FAULT" {
				// With the driver's answer remembered, the short deadline meets only the module.
				run(t, 0, "pick", m.gpuRelease())
			}
			// The loader does not watch this variable, so to it the machine stays the same.
			t.Setenv("STANDIN_HANG", variable)
			t.Setenv("GGMLPACK_TIMEOUT", "0.3")
			wantRejection(t, m.devices(0).Rejected, matrix.CUDA13, loader.ReasonTimedOut, "300ms", "GGMLPACK_TIMEOUT")
			t.Setenv("STANDIN_HANG", "")
			wantRejection(t, run(t, 0, "pick", m.gpuRelease()).Rejected, matrix.CUDA13, loader.ReasonTimedOut)
			t.Setenv("GGMLPACK_TIMEOUT", "")
			equal(t, "chosen afterwards", m.devices(0).Chosen, "[cuda13 cpu]")
		})
	}
}

func TestOneBadCardDoesNotCostTheOther(t *testing.T) {
	for name, reason := range map[string]loader.Reason{"Crash": loader.ReasonCrashed, "Garbage": loader.ReasonWrongResult} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, name+",2,90,9,96;"+ada, "")
			r := m.devices(0, "--backend", "cuda13")
			equal(t, "devices", descriptions(r.Devices), "[CUDA0=Ada]")
			wantRejection(t, r.Cards[1].Rejected, matrix.CUDA13, reason)
		})
	}
}

func TestCheckCatchesGarbage(t *testing.T) {
	m := newMachine(t, "BadQuant,2,90,9,96", "")
	r := run(t, 1, "check", m.gpuRelease())
	for _, p := range r.Products {
		equal(t, p.Device+" "+p.Product+" failed", p.Status == "failed", p.Device == "CUDA0" && p.Product[0] == 'q')
	}
	t.Setenv("CUDA_STANDIN", "Garbage,2,90,9,96")
	wantRejection(t, run(t, 1, "check", m.gpuRelease()).Rejected, matrix.CUDA13, loader.ReasonWrongResult)
	t.Setenv("CUDA_STANDIN", hopper)
	wantComputed(t, run(t, 0, "check", m.gpuRelease()).Products, "CUDA0")
}

func TestWrongLibcudaIsNamed(t *testing.T) {
	m := newMachine(t, hopper, "")
	for code, text := range map[string]string{"34": "stub", "803": "does not match"} {
		t.Setenv("CUDA_STANDIN_ERROR", code)
		wantRejection(t, m.devices(0).Rejected, matrix.CUDA13, loader.ReasonDriverMismatch, text,
			m.path("drivers", "libcuda.so.1"))
	}
}

func TestResultsAreRememberedUntilSomethingChanges(t *testing.T) {
	m := newMachine(t, hopper, "")
	drivers := filepath.Join(t.TempDir(), "drivers")
	must(t, os.CopyFS(drivers, os.DirFS(m.path("drivers"))))
	t.Setenv("LD_LIBRARY_PATH", drivers)
	// A start that asks and tries notes the module twice: once in the child and once in the application.
	want := func(what string, asked, loads int) {
		t.Helper()
		m.devices(0)
		log := touched()
		equal(t, what, []int{strings.Count(log, "cuda driver"), strings.Count(log, "CUDA module")}, []int{asked, loads})
	}
	want("first start", 1, 2)
	want("second start", 0, 1)
	t.Setenv("CUDA_VISIBLE_DEVICES", "0")
	want("after a variable changed", 1, 2)
	want("and again", 0, 1)
	m.compile(t, filepath.Join(drivers, "libcuda.so.1"), "libcuda.c", "-O1")
	want("after the driver changed", 1, 2)
}

func TestMissingVendorLibraryIsNamed(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	dir := filepath.Join(t.TempDir(), "app")
	testkit.Ggmlpack(t, "install", m.gpuRelease(), dir, "--backend", "cuda13,vulkan").Want(t, 0)
	must(t, os.Remove(filepath.Join(dir, "libcudart.so.13")))
	result := testkit.Ggmlpack(t, "devices", dir, "--json").Want(t, 0)
	equal(t, "the result is repeated as a warning", strings.Contains(result.Stderr, "libcudart"), false)
	testkit.Ggmlpack(
		t,
		"exec",
		dir,
		"--",
		"true",
	).Want(t, 0,
		"warning: backend not used (backend cuda13, reason missing-library): ")
	equal(t, "chosen", decode(t, result).Chosen, "[vulkan cpu]")
	wantRejection(t, decode(t, result).Rejected, matrix.CUDA13, loader.ReasonMissingLibrary, "libcudart.so.13")

	testkit.Ggmlpack(t, "install", m.gpuRelease(), dir, "--backend", "cuda13", "--no-runtime").Want(t, 0)
	wantRejection(t, run(t, 0, "devices", dir).Rejected, matrix.CUDA13, loader.ReasonMissingLibrary,
		"libggml-cuda.so needs", "libcudart.so.13")
	t.Setenv("LD_LIBRARY_PATH", m.path("drivers")+":"+m.path("cuda13"))
	equal(t, "chosen with the SDK at hand", run(t, 0, "devices", dir).Chosen, "[cuda13 cpu]")
}

func TestDecoysOnTheLibraryPathLose(t *testing.T) {
	m := newMachine(t, hopper, "")
	decoys := t.TempDir()
	runtimeLibrary(t, filepath.Join(decoys, "libcudart.so.13"), "decoy runtime")
	cores, _ := filepath.Glob(filepath.Join(m.installed(), "libg*.so.*"))
	for _, core := range cores {
		runtimeLibrary(t, filepath.Join(decoys, filepath.Base(core)), "decoy core")
	}
	t.Setenv("LD_LIBRARY_PATH", decoys+":"+m.path("drivers"))
	wantComputed(t, run(t, 0, "check", m.gpuRelease()).Products, "CUDA0")
	if log := touched(); strings.Contains(log, "decoy") || !strings.Contains(log, "bundled runtime 13") {
		t.Errorf("the bundled runtime was not the one used:\n%s", log)
	}
}

func TestHostDescriptionReplaysTheChoice(t *testing.T) {
	m := newMachine(t, pascal, pascal+";"+bigIGPU)
	live := run(t, 0, "pick", m.gpuRelease())
	equal(t, "chosen", live.Chosen, "[cuda12 vulkan cpu]")
	file := filepath.Join(t.TempDir(), "host.json")
	must(t, os.WriteFile(file, []byte(testkit.Ggmlpack(t, "host", "--json").Want(t, 0).Stdout), 0o644))
	t.Setenv("LD_LIBRARY_PATH", "")
	want, _ := json.Marshal(live)
	got, _ := json.Marshal(run(t, 0, "pick", m.gpuRelease(), "--host", file))
	equal(t, "replayed choice", string(got), string(want))
	testkit.Ggmlpack(
		t,
		"pick",
		m.gpuRelease(),
		"--host",
		filepath.Join(m.gpuRelease(), "index.json"),
	).Want(t, 2,
		"not a host description")
}

func TestBenchTimesEachDeviceAndLevel(t *testing.T) {
	m := newMachine(t, hopper, "")
	var r struct{ Timings []loader.Timing }
	must(t, json.Unmarshal([]byte(testkit.Ggmlpack(t, "bench", m.gpuRelease(), "--json").Want(t, 0).Stdout), &r))
	var timed []string
	for _, timing := range r.Timings {
		if timing.Token > 0 && timing.Batch > 0 {
			timed = append(timed, timing.Device+timing.Level)
		}
	}
	want := "[CUDA0 CPUx64]"
	if run(t, 0, "pick", m.cpuRelease()).Level == "haswell" {
		want = "[CUDA0 CPUhaswell CPUx64]"
	}
	equal(t, "timed", timed, want)
}
