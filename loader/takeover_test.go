package loader_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
)

func TestAnIndexThatWasOnlySeenDoesNotReplaceTheStoredVersion(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	s.publish(m.version(t, "1", sound))
	s.start("1", "cpu")
	s.publish(m.version(t, "2", sound))
	equal(t, "pick prices the new version", run(t, 0, "pick", s.URL).Download > 0, true)
	s.Close()
	s.start("1", "cpu")
	equal(t, "to download offline", run(t, 0, "pick", s.URL).Download, 0)
}

var badIndexes = map[string]func(w http.ResponseWriter, content []byte){
	"403":          func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusForbidden) },
	"404":          func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusNotFound) },
	"500":          func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusInternalServerError) },
	"login page":   func(w http.ResponseWriter, _ []byte) { fmt.Fprint(w, "<html>Sign in to the hotel's network</html>") },
	"cut short":    func(w http.ResponseWriter, content []byte) { _, _ = w.Write(content[:len(content)/2]) },
	"empty":        func(http.ResponseWriter, []byte) {},
	"newer format": func(w http.ResponseWriter, _ []byte) { fmt.Fprint(w, `{"format": 99}`) },
	"no bundles":   func(w http.ResponseWriter, _ []byte) { fmt.Fprint(w, `{"format": 1, "name": "ggml", "version": "9"}`) },
	"dropped":      func(http.ResponseWriter, []byte) { panic(http.ErrAbortHandler) },
}

func TestNoAnswerOfTheServerStopsAStoredVersion(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	s.publish(m.version(t, "1", sound))
	s.start("1", "cpu")
	for name, answer := range badIndexes {
		s.set(func(w http.ResponseWriter, _ *http.Request, content []byte, _ int) bool {
			answer(w, content)
			return true
		})
		if _, said := s.start("1", "cpu"); said == "" {
			t.Errorf("%s: nothing was said", name)
		}
	}
}

func TestAVersionThatDoesWorseIsHeldBack(t *testing.T) {
	const cutCUDA, cutCPU = "*cuda13*", "*cpu-x64*"
	for flaw, cause := range map[string]string{
		noGPU: "drives Hopper", brokenCUDA: "cuda13 works in ggml 1", brokenCPU: "CPU level x64 failed its trial", cutCUDA: "did not arrive", cutCPU: "404",
	} {
		t.Run(flaw, func(t *testing.T) {
			m := newMachine(t, hopper, hopper)
			s := newSite(t)
			s.publish(m.version(t, "1", sound))
			s.start("1", "cuda13")
			s.publish(m.version(t, "2", flaw))
			if flaw[0] == '*' {
				s.remove(flaw)
			}
			for _, flags := range [][]string{nil, nil, {"--offline"}} {
				r, said := s.start("1", "cuda13", flags...)
				wantText(t, r.Held.Problem, cause)
				if flags == nil {
					wantText(t, said, "held back")
				}
			}
			if flaw == cutCUDA {
				equal(t, "downloads of lesser backends", s.count("vulkan")+s.count("cuda12"), 0)
			}
			equal(t, "versions", s.states(), "2:held 1:current")
			testkit.Ggmlpack(t, "update", s.URL).Want(t, 1, "held back", cause)
			testkit.Ggmlpack(t, "check", s.URL).Want(t, 1, "in place of ggml 2")
			s.publish(m.version(t, "3", sound))
			r, _ := s.start("3", "cuda13")
			equal(t, "held", r.Held, "<nil>")
		})
	}
}

func TestALossIsJudgedOnThisMachineAsItIsNow(t *testing.T) {
	m := newMachine(t, hopper, "")
	s := newSite(t)
	s.publish(m.version(t, "1", sound))
	s.start("1", "cuda13")
	s.publish(m.version(t, "2", sound))
	// Another application, which uses no GPU, fetches only some of the new version.
	s.start("2", "cpu", "--backend", "cpu")
	s.start("1", "cuda13", "--offline")
	s.publish(m.version(t, "3", noGPU))
	t.Setenv("CUDA_STANDIN", "")
	s.start("3", "cpu")
	t.Setenv("CUDA_STANDIN", hopper)
	s.start("1", "cuda13")
	// Removing the version that holds it back accepts the loss.
	testkit.Ggmlpack(t, "versions", "remove", s.URL, "1").Want(t, 0, "freed")
	s.start("3", "cpu")
}

func TestUpdateInTheBackgroundAndSwitchAtTheNextStart(t *testing.T) {
	if !isolated(t, func() { newMachine(t, hopper, "") }) {
		return
	}
	k := getKit(t)
	s := newSite(t)
	ctx := t.Context()
	s.publish(k.version(t, "1", sound))
	_, err := loader.Open(ctx, s.URL, loader.Offline())
	wantIs(t, err, loader.ErrNotStored)
	s.start("1", "cuda13")
	s.publish(k.version(t, "2", sound))
	requests := s.count("")
	rt := open(t, s.URL, loader.Offline())
	equal(t, "version, requests", []any{rt.Choice().Release.Version, s.count("")}, []any{"1", requests})

	parts := s.count("part-")
	planned, err := loader.CheckUpdate(ctx, s.source(), loader.Offline())
	must(t, err)
	equal(t, "offer", []any{planned.Version, planned.New, s.count("part-"), s.states()},
		[]any{"ggml 2", true, parts, "1:current"})
	var downloaded int64
	offer, err := loader.Update(ctx, s.source(), loader.OnProgress(func(p loader.Progress) {
		if p.Done == p.Total {
			downloaded += p.Total
		}
	}))
	must(t, err)
	equal(t, "update", []any{offer.New, offer.Version.State, downloaded}, []any{true, "current", planned.Download})
	must(t, loader.Prove(rt.Default()))
	equal(t, "this process's version", open(t, s.URL).Choice().Release.Version, "1")
	offer, err = loader.Update(ctx, s.source())
	equal(t, "second update", []any{offer.New, offer.Download, err}, "[false 0 <nil>]")

	s.publish(k.version(t, "3", brokenCUDA))
	_, err = loader.Update(ctx, s.source(), quiet)
	wantIs(t, err, loader.ErrHeld)
	s.Close()
	touched()
	s.start("2", "cuda13", "--offline")
	equal(t, "modules opened, with no trial", strings.Count(touched(), "CUDA module"), 1)
}

func TestWithoutInitABrokenVersionCostsOneStart(t *testing.T) {
	const urlVariable = "LOADER_TEST_URL"
	if url := os.Getenv(urlVariable); url != "" {
		fmt.Println("opened", open(t, url, loader.Only("cpu")).Choice().Release.Version)
		return
	}
	m := newMachine(t, "", "")
	s := newSite(t)
	start := func() string {
		cmd := selfCommand(t)
		cmd.Env = append(os.Environ(), urlVariable+"="+s.URL, noInitVariable+"=1")
		return testkit.Exec(t, cmd).Stdout
	}
	for _, number := range []string{"1", "2"} {
		s.publish(m.version(t, number, sound))
		wantText(t, start(), "opened "+number)
		wantText(t, start(), "opened "+number)
	}
	s.publish(m.version(t, "3", brokenCPU))
	equal(t, "opened", strings.Contains(start(), "opened"), false)
	wantText(t, start(), "opened 2")
}
