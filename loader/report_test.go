package loader_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestAReportReplaysFailedTrialsAndHoldsNothingPrivate(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	s := newSite(t)
	home := filepath.Join(t.TempDir(), "Ann O'Näme")
	for name, value := range map[string]string{
		"HOME": home, "GGMLPACK_CACHE": filepath.Join(home, "cache"), "GGML_STANDIN_FAULT_CUDA": "abort", "SOME_TOKEN": "gives up",
	} {
		t.Setenv(name, value)
	}
	s.publish(m.gpuRelease())
	from := strings.Replace(s.URL, "://", "://ann:hunter2@", 1) + "/hunter4/ggml?sig=hunter3"
	file := filepath.Join(t.TempDir(), "report.json")
	testkit.Ggmlpack(t, "report", from, "--out", file, "--without", "cuda12").Want(t, 0, "wrote")
	data, err := os.ReadFile(file)
	must(t, err)
	wantText(t, string(data), "~/cache/store", `"stand-in ***"`, "SIGABRT", "Hopper", s.URL)
	for _, private := range []string{"hunter", "Näme", "gives up"} {
		equal(t, private+" is in the report", strings.Contains(string(data), private), false)
	}

	newMachine(t, "", "")
	r := run(t, 0, "pick", m.gpuRelease(), "--host", file)
	equal(t, "replayed", r.Chosen, "[vulkan cpu]")
	wantRejection(t, r.Rejected, matrix.CUDA13, loader.ReasonCrashed, "SIGABRT", "from the report")
	wantRejection(t, r.Rejected, matrix.CUDA12, loader.ReasonNotRequested)
}

func TestAReportIsWrittenWhenNothingWorks(t *testing.T) {
	m := newMachine(t, hopper, "")
	s := newSite(t)
	broken := m.version(t, "1", brokenCPU)
	s.publish(broken)
	file := testkit.Write(t, t.TempDir(), map[string]string{"notes": "mine"}) + "/notes"
	testkit.Ggmlpack(t, "report", s.URL, "--out", file).Want(t, 2, "not a report")
	must(t, os.WriteFile(file, []byte(testkit.Ggmlpack(t, "report", s.URL).Want(t, 0).Stdout), 0o644))
	testkit.Ggmlpack(t, "pick", broken, "--host", file).Want(t, 1, "CPU level x64 failed its trial")
	s.set(func(w http.ResponseWriter, _ *http.Request, _ []byte, _ int) bool {
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	data, err := loader.Report(t.Context(), s.source(), quiet)
	must(t, err)
	wantText(t, string(data), "403", "Hopper")
}

func TestAReportOfFormat1IsReplayed(t *testing.T) {
	data, err := os.ReadFile("testdata/report-format-1.json")
	must(t, err)
	replay, err := loader.Replay(data)
	must(t, err)
	choice, err := loader.Pick(t.Context(), loader.FS(os.DirFS(newMachine(t, "", "").gpuRelease())), replay)
	must(t, err)
	equal(t, "replayed", choice.Chosen, "[vulkan cpu]")
	wantRejection(t, choice.Rejected, matrix.CUDA13, loader.ReasonCrashed)
	_, err = loader.Replay([]byte(`{"format": 1, "platform": "linux-x64", "report": {"format": 2, "attempts": 7}}`))
	wantIs(t, err, host.ErrNewerFormat)
}

func TestAReportChangesNothingForLaterStarts(t *testing.T) {
	m := newMachine(t, hopper, "")
	s := newSite(t)
	s.publish(m.version(t, "1", sound))
	s.start("1", "cuda13")
	s.publish(m.version(t, "2", sound))
	ledger, err := os.ReadFile(stored(t, "releases/*/versions.json")[0])
	must(t, err)
	testkit.Ggmlpack(t, "report", s.URL).Want(t, 0, `"version": "2"`, `"version": "1"`)
	after, err := os.ReadFile(stored(t, "releases/*/versions.json")[0])
	equal(t, "ledger", []any{string(after), err}, []any{string(ledger), nil})
	s.start("1", "cuda13", "--offline")
}
