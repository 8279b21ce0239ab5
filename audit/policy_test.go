package audit_test

import (
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func policy(t *testing.T, content string) string {
	return testlibs.Write(t, join(t.TempDir(), "audit.yaml"), []byte(content))
}

// lacksZlib returns a folder whose two libraries import libz.so.1, and one of which needs a new glibc.
func lacksZlib(t *testing.T) string {
	dir := t.TempDir()
	zlib := linux.Library(t, join(t.TempDir(), "libz.so.1"), provider)
	linux.Library(t, join(dir, "lib", "liba.so"), user+newGlibc, zlib)
	linux.Library(t, join(dir, "lib", "libb.so"), user, zlib)
	return dir
}

func TestAPolicyAcceptsFindingsWithAReason(t *testing.T) {
	t.Parallel()
	dir := lacksZlib(t)
	if report := text(
		want(t, run(t, dir), "error missing-library libz.so.1", "error glibc-floor GLIBC_2.36"),
	); strings.Count(report, "missing-library") != 1 ||
		!strings.Contains(report, "also in: lib/libb.so") {
		t.Fatalf("one cause is not said once:\n%s", report)
	}
	sample := string(testlibs.Read(t, "testdata/policy-1.yaml"))
	for _, content := range []string{
		sample,
		"\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"Baseline: 2.40\nACCEPT:\n  Rule: Missing_Library\n  file: [.\\lib\\liba.so, LIBB.so]\n  reason: Every supported system has zlib.",
	} {
		report := clean(t, dir, audit.Policy(policy(t, content)))
		says(t, report, "accepted missing-library: libz.so.1 (Every supported system has zlib.)")
		if len(report.Accepted) != 2 {
			t.Fatalf("accepted: %v", report.Accepted)
		}
	}

	narrow := run(
		t,
		dir,
		audit.Policy(
			policy(
				t,
				"baseline: debian-12\naccept:\n- {rule: missing-library, file: liba.so, reason: r}\n- {rule: cpu-level, reason: r}",
			),
		),
	)
	says(t, narrow, "audit.yaml:4 accepts a cpu-level finding that did not come up")
	if len(narrow.Findings) != 1 || narrow.Findings[0].File != "lib/libb.so" {
		t.Fatal(text(narrow))
	}
	clean(t, dir, audit.Baseline("debian-12, library=libz.so.1"))
}

func TestMistakesInAPolicyAreRefused(t *testing.T) {
	t.Parallel()
	for content, message := range map[string]string{
		"accept:\n- rule: missing-library":                    `audit.yaml:2: accept needs the key "reason"`,
		"accept:\n- rule: missing-libary\n  reason: r":        `did you mean "missing-library"`,
		"accept:\n- {rule: cpu-level, file: '[', reason: r}":  "broken glob",
		"accept:\n- {rule: cpu-level, nmae: avx, reason: r}":  `did you mean "name"`,
		"accept:\n- {rule: cpu-level, name: '', reason: ' '}": "",
		"baseline: glibc=new":                                 "audit.yaml:1: unknown baseline",
		"format: 2":                                           "newer ggmlpack",
	} {
		_, err := audit.Path(t.Context(), t.TempDir(), audit.Policy(policy(t, content)))
		testkit.WantError(t, err, "audit.yaml:", message)
		if !fault.IsInput(err) {
			t.Errorf("%v is not an input error", err)
		}
	}
}
