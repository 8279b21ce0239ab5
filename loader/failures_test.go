package loader_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestAFailedTrialIsRememberedUntilSomethingChanges(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	t.Setenv("GGML_STANDIN_FAULT_CUDA", "abort")
	m.devices(0)
	touched()
	for _, command := range []string{"devices", "pick"} {
		r := run(t, 0, command, m.gpuRelease())
		equal(t, command, r.Chosen, "[vulkan cpu]")
		wantRejection(t, r.Rejected, matrix.CUDA13, loader.ReasonCrashed, "stand-in gives up", "tried again in")
	}
	equal(t, "tried again", strings.Contains(touched(), "CUDA module"), false)
	run(t, 0, "check", m.gpuRelease())
	equal(t, "tried by check", strings.Contains(touched(), "CUDA module"), true)
	t.Setenv("GGML_STANDIN_FAULT_CUDA", "")
	equal(t, "chosen after a change", m.devices(0).Chosen, "[cuda13 cpu]")
}

func TestAReportedCrashLeavesTheBackendOutUntilItsModuleChanges(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	s := newSite(t)
	s.publish(m.version(t, "1", sound))
	s.start("1", "cuda13")
	s.publish(m.version(t, "2", sound))
	testkit.Ggmlpack(t, "crashed", s.URL, "cpu").Want(t, 2, "never")
	testkit.Ggmlpack(t, "update", s.URL).Want(t, 0)
	// The report is about the version that ran, and not the one that has arrived since.
	must(t, loader.ReportCrash(t.Context(), s.source(), "cuda", "illegal memory access"))
	s.start("2", "cuda13")
	testkit.Ggmlpack(t, "crashed", s.URL, "cuda", "--cause", "out of bounds").Want(t, 0)
	// Each worker reports the same crash.
	testkit.Ggmlpack(t, "crashed", s.URL, "cuda", "--cause", "out of bounds").Want(t, 0)
	r, _ := s.start("2", "vulkan")
	wantRejection(t, r.Rejected, matrix.CUDA13, loader.ReasonCrashed, "out of bounds", "24h")
	s.start("2", "cuda13", "--backend", "cuda")
	testkit.Ggmlpack(t, "crashed", s.URL, "cuda", "--clear").Want(t, 0)
	s.start("2", "cuda13")
}

func TestLeavingOutABackendOrASmallCard(t *testing.T) {
	m := newMachine(t, hopper+";"+ada, ada)
	r := m.devices(0, "--without", "CUDA")
	equal(t, "chosen, CUDA touched", []any{r.Chosen, strings.Contains(touched(), "cuda")}, "[[vulkan cpu] false]")
	wantRejection(t, r.Rejected, matrix.CUDA12, loader.ReasonNotRequested, "left out")
	equal(t, "chosen", m.devices(0, "--backend", "cuda", "--without", "cuda13").Chosen, "[cuda12 cpu]")
	m.devices(2, "--without", "cpu")
	equal(t, "devices", descriptions(m.devices(0, "--min-memory", "40GiB").Devices), "[CUDA0=Hopper]")
	r = m.devices(0, "--min-memory", "100GiB")
	equal(t, "chosen", r.Chosen, "[cpu]")
	wantRejection(t, r.Rejected, matrix.CUDA13, loader.ReasonTooLittleMemory, "81920 MiB", "102400 MiB")
}

func TestPhasesAreToldAndOnlyWhenThereIsWork(t *testing.T) {
	if !isolated(t, func() { newMachine(t, "", ada) }) {
		return
	}
	s := newSite(t)
	s.publish(getKit(t).version(t, "1", sound))
	phases := func() (told []string) {
		var mu sync.Mutex
		open(t, s.URL, loader.OnPhase(func(phase loader.Phase, subject string) {
			mu.Lock()
			defer mu.Unlock()
			told = append(told, fmt.Sprint(phase, ":", strings.TrimPrefix(strings.TrimPrefix(subject, s.URL), "linux-x64/")))
		}), loader.OnProgress(func(p loader.Progress) {
			if p.Total == 0 {
				t.Error("a callback that divides by Total would panic")
			}
		}))
		return told
	}
	equal(t, "first", phases(),
		"[index: drivers: fetch:core fetch:cpu/x64 fetch:vulkan trial:vulkan load:vulkan load:cpu]")
	equal(t, "second", phases(), "[load:vulkan load:cpu]")
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	_, said := s.start("1", "vulkan")
	wantText(t, said, "asking the GPU drivers", "fetching linux-x64/vulkan", "trying vulkan")
	_, said = s.start("1", "vulkan")
	equal(t, "said at a warm start", said, "")
}
