package audit_test

import (
	"errors"
	"io"
	"os"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestABundleWithoutLibrariesFails(t *testing.T) {
	t.Parallel()
	s := newSmall(t, linux, smallOptions{})
	report := s.judged(t, func(x *bundles.Index) { x.Bundles[cudaBundle].Parts = nil })
	want(t, report, "error index-mismatch linux-x64/cuda13")
	if report.ErrFor(s.index.Bundles[cpuBundle]) != nil || report.ErrFor(s.index.Bundles[cudaBundle]) == nil {
		t.Errorf("the finding touches %v", report.Findings[0].Bundles)
	}
	want(t, s.judged(t, func(x *bundles.Index) { x.Bundles[cudaBundle].Parts = []string{"unlisted"} }),
		"error index-mismatch linux-x64/cuda13")

	texts, err := release.Stage(s.dir, bundles.Part{Kind: bundles.KindDev, Platform: linux.Platform},
		[]release.Input{{Path: "ggml.h", Role: bundles.RoleDev, Data: []byte("//")}})
	must(t, err)
	index := &bundles.Index{
		Parts:   []bundles.Part{texts.Part},
		Bundles: []bundles.Bundle{{Platform: linux.Platform, Backend: "cpu", Parts: []string{texts.ID}}},
	}
	report, err = audit.Parts(
		t.Context(),
		index,
		func(bundles.Part) (io.ReadCloser, error) { return os.Open(texts.ArchivePath) },
	)
	must(t, err)
	want(t, report, "error index-mismatch linux-x64/cpu")
}

func TestAnInstalledBundleWithoutPartsFails(t *testing.T) {
	t.Parallel()
	dir := testkit.Write(
		t,
		t.TempDir(),
		map[string]string{
			bundles.InstalledFile: `{"format": 1, "name": "a", "version": "1", "bundles": [{"platform": "linux-x64", "backend": "cpu"}]}`,
		},
	)
	linux.Library(t, join(dir, "libother.so"), provider)
	want(t, run(t, dir), "error index-mismatch linux-x64/cpu")
}

func TestAnAuditThatCheckedNothingDoesNotPass(t *testing.T) {
	t.Parallel()
	dangling := t.TempDir()
	must(t, os.Symlink("gone", join(dangling, "notes")))
	acceptAll := audit.Policy(
		policy(t, "accept: [{rule: unreadable-file, reason: known}, {rule: index-mismatch, reason: known}]"),
	)
	for name, path := range map[string]string{
		"an empty folder":         t.TempDir(),
		"only a warning":          dangling,
		"an accepted empty file":  testlibs.Write(t, join(t.TempDir(), "libempty.so"), nil),
		"an archive of texts":     stored(t, testlibs.Zip(t, testlibs.Entry{Name: "README"})),
		"a release of no bundles": testkit.Write(t, t.TempDir(), map[string]string{bundles.IndexFile: `{"format": 1, "name": "a", "version": "1", "bundles": []}`}),
		"an accepted empty bundle": testkit.Write(t, t.TempDir(), map[string]string{
			bundles.IndexFile: `{"format": 1, "name": "a", "version": "1", "bundles": [{"platform": "linux-x64", "backend": "cpu"}]}`}),
	} {
		if _, err := audit.Path(t.Context(), path, acceptAll); !errors.Is(err, audit.ErrNothingToAudit) {
			t.Errorf("%s: %v", name, err)
		}
		if _, err := audit.Diff(t.Context(), path, path, acceptAll); !errors.Is(err, audit.ErrNothingToAudit) {
			t.Errorf("a diff of %s: %v", name, err)
		}
	}
}
