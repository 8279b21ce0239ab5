package realsdk

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// bundle is one backend's bundle, installed in a folder.
type bundle struct {
	bundles.Bundle
	module, runtime bundles.Part
	dir             string
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// cache returns ggmlpack's cache, in a test that may take hours.
func cache(t *testing.T) string {
	t.Helper()
	testkit.Full(t)
	testkit.OnLinuxX64(t)
	dir, err := fsutil.CacheRoot()
	check(t, err)
	return dir
}

// probeOverride is configuration that builds the named file of testdata in place of ggml's backend.
// The builder does not read those files, so their folder is named after their content.
func probeOverride(t *testing.T, backend, source string) string {
	t.Helper()
	files := map[string]string{}
	for _, name := range []string{"probe.cmake", source} {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		check(t, err)
		files[name] = string(text)
	}
	dir := filepath.Join(cache(t), "test", "probe-"+fsutil.HashBytes([]byte(files["probe.cmake"] + files[source]))[:12])
	if _, err := os.Stat(filepath.Join(dir, source)); err != nil {
		testkit.Write(t, dir, files)
	}
	return "overrides: [{cells: '*/" + backend + "', cmake: {CMAKE_PROJECT_ggml_INCLUDE: '" + dir + "/probe.cmake'}}]\n"
}

// install audits a release, and installs its bundle for a backend.
func install(t *testing.T, dist, backend string) bundle {
	t.Helper()
	report, err := audit.Path(t.Context(), dist)
	check(t, err)
	if len(report.Findings) > 0 {
		t.Errorf("the audit is not clean: %+v", report.Findings)
	}
	built, err := release.Open(dist)
	check(t, err)
	b := bundle{dir: filepath.Join(t.TempDir(), "moved here")}
	b.Bundle = built.Index.Bundles[slices.IndexFunc(built.Index.Bundles, func(b bundles.Bundle) bool { return string(b.Backend) == backend })]
	b.module, _ = built.Index.Part("linux-x64/" + backend)
	b.runtime, _ = built.Index.Part(b.module.ID + "/runtime")
	testkit.Ggmlpack(t, "install", dist, b.dir, "--all").Want(t, 0)
	return b
}

func (b bundle) modulePath() string {
	return filepath.Join(b.dir, "libggml-"+string(b.Backend)+".so")
}

func (b bundle) requirement(kind bundles.RequirementType) bundles.Requirement {
	for _, requirement := range b.Requires {
		if requirement.Type == kind {
			return requirement
		}
	}
	return bundles.Requirement{}
}

func (b bundle) runtimeFiles(role bundles.Role) []string {
	var paths []string
	for _, file := range b.runtime.Files {
		if file.Role == role {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// wantTrueFloors compares the stated requirements with the symbol versions that binutils reads from the files.
func (b bundle) wantTrueFloors(t *testing.T) {
	t.Helper()
	libraries, _ := filepath.Glob(filepath.Join(b.dir, "lib*.so*"))
	headers := testkit.Exec(
		t,
		exec.CommandContext(t.Context(), testkit.Need(t, "objdump"), append([]string{"-p"}, libraries...)...),
	).Want(t,
		0).Stdout
	for prefix, kind := range map[string]bundles.RequirementType{"GLIBC": bundles.RequireGlibc, "GLIBCXX": bundles.RequireLibstdcxx, "CXXABI": bundles.RequireCXXABI} {
		var newest string
		for _, match := range regexp.MustCompile(`(?m)^    0x\w+ 0x\w+ \d+ `+prefix+`_([\d.]+)$`).FindAllStringSubmatch(headers, -1) {
			if base.CompareVersions(match[1], newest) > 0 {
				newest = match[1]
			}
		}
		if stated := b.requirement(kind).Min; newest == "" || stated != newest {
			t.Errorf("the bundle states %s %q, and its files need %q", kind, stated, newest)
		}
	}
}

// wantEachLossNamed takes the runtime's files away in turn.
func (b bundle) wantEachLossNamed(t *testing.T) {
	t.Helper()
	b.without(t, b.runtimeFiles(bundles.RoleData), func() { b.wantNamed(t, b.runtimeFiles(bundles.RoleData)...) })
	// With no list of its files, the folder is like anybody's: only the binaries tell what is missing.
	b.without(t, []string{bundles.InstalledFile}, func() {
		for _, library := range b.runtimeFiles(bundles.RoleLibrary) {
			b.without(t, []string{library}, func() { b.wantNamed(t, library) })
		}
	})
}

func (b bundle) without(t *testing.T, paths []string, run func()) {
	t.Helper()
	aside := t.TempDir()
	for _, path := range paths {
		check(t, os.Rename(filepath.Join(b.dir, path), filepath.Join(aside, filepath.Base(path))))
	}
	run()
	for _, path := range paths {
		check(t, os.Rename(filepath.Join(aside, filepath.Base(path)), filepath.Join(b.dir, path)))
	}
}

func (b bundle) wantNamed(t *testing.T, paths ...string) {
	t.Helper()
	report, err := audit.Path(t.Context(), b.dir)
	check(t, err)
	for _, path := range paths {
		names := func(f audit.Finding) bool {
			return f.Severity == audit.Error && strings.Contains(f.File+" "+f.Name, filepath.Base(path))
		}
		if !slices.ContainsFunc(report.Findings, names) {
			t.Errorf("without %s, no error names it: %+v", path, report.Findings)
		}
	}
}
