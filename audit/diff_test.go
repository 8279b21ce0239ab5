package audit_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestADiffOfAServedReleaseListsWhatChangedFromItsIndexAlone(t *testing.T) {
	t.Parallel()
	before := newSmall(t, linux, smallOptions{})
	after := newSmall(
		t,
		linux,
		smallOptions{targets: []string{"sm_86", "sm_89", "sm_120a", "compute_75"}, noLicense: true},
	)
	files := http.FileServer(http.Dir(before.dir))
	indexOnly := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			t.Errorf("%s was fetched", r.URL)
		}
		files.ServeHTTP(w, r)
	}))
	defer indexOnly.Close()
	report := want(t, diff(t, indexOnly.URL, after.dir), "error file-lost EULA")
	size := func(s small, ids ...string) (sum int64) {
		for _, id := range ids {
			part, _ := s.index.Part("linux-x64/" + id)
			sum += part.Archive.Size
		}
		return sum
	}
	all := []string{"core", "cpu/haswell", "cuda13", "cuda13/runtime"}
	for _, change := range []audit.Change{
		{
			Kind: "download", What: "changed", Bundle: "linux-x64/cuda13", Name: "linux-x64/cuda13",
			SizeBefore: size(before, all...), SizeAfter: size(after, all...), Update: size(after, all[2:]...),
		},
		{
			Kind: "requirement", What: "changed", Bundle: "linux-x64/cuda13", Name: "gpu-targets",
			Before: "sm_86 sm_120a compute_75", After: "sm_86 sm_89 sm_120a compute_75",
		},
		{Kind: "file", What: "removed", Bundle: "linux-x64/cuda13/runtime", Name: "licenses/cuda/EULA", SizeBefore: 5},
	} {
		if !slices.Contains(report.Changes, change) {
			t.Errorf("%+v is not among %+v", change, report.Changes)
		}
	}
	var notes strings.Builder
	report.WriteMarkdown(&notes)
	for _, line := range []string{"- licenses/cuda/EULA is gone.", "| Customer | First install |", `sm\_89`} {
		if !strings.Contains(notes.String(), line) {
			t.Errorf("the notes lack %q:\n%s", line, &notes)
		}
	}

	whole := httptest.NewServer(files)
	defer whole.Close()
	clean(t, whole.URL)
	part := before.index.Parts[0].Archive.Name
	want(t, diff(t, whole.URL+"/"+part, join(before.dir, part)))
	_, err := audit.Diff(t.Context(), whole.URL+"/absent", after.dir)
	testkit.WantError(t, err, "cannot read the release")

	budget := func(text string) audit.Option { return audit.Policy(policy(t, "budget:\n"+text)) }
	clean(t, before.dir, budget("- {download: 1 MB, update: 1 B, growth: 0%}"))
	says(t, want(t, run(t, before.dir, budget("- {bundle: cuda*, download: 1kB}")), "error size-budget download"),
		"linux-x64/cuda13 is a download of")
	over, err := audit.Diff(t.Context(), after.dir, before.dir, budget("- {update: 1 kB, growth: 0%}"))
	must(t, err)
	want(t, over, "error gpu-target-dropped sm_89", "error size-budget update", "error size-budget growth")
}
