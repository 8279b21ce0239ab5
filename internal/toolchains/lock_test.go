package toolchains

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

func loadLock(t *testing.T, path string) *Lock {
	t.Helper()
	testkit.OnLinuxX64(t)
	lock, err := LoadLock(path)
	if err != nil {
		t.Fatal(err)
	}
	return lock
}

func TestTheBuiltInLockAnswersEverySet(t *testing.T) {
	lock := loadLock(t, "")
	for name, declared := range declaredSets() {
		set, err := lock.Set("cache", name)
		if err != nil {
			t.Error(err)
		}
		if len(set.Debian) != len(declared.Debian) {
			t.Errorf("%s has %d of Debian's packages, and declares %d", name, len(set.Debian), len(declared.Debian))
		}
		for _, spec := range slices.Concat(declared.Conda, declared.Debian) {
			_, version, _ := strings.Cut(strings.Fields(spec)[0], "=")
			if !slices.ContainsFunc(set.Packages(), func(p Package) bool {
				return p.Name == specName(spec) &&
					strings.HasPrefix(p.Version,
						strings.TrimRight(strings.Split(strings.TrimLeft(version, "="), "=")[0], ".*")) &&
					len(p.SHA256) == 64
			}) {
				t.Errorf("%s lacks %s; run `go run ./cmd/ggmlpack lock %[1]s --out toolchains/ggmlpack.lock`", name, spec)
			}
		}
	}
	if strings.Contains(string(toolchains.Base().Lock), "://") {
		t.Error("the lock names a server")
	}
}

func TestAProjectsLockOfFormat1ReplacesOnlyItsOwnSets(t *testing.T) {
	builtIn := loadLock(t, "")
	own := loadLock(t, "testdata/format-1.lock")
	for name, same := range map[string]bool{"cmake": false, "zig": true} {
		a, _ := builtIn.Set("cache", name)
		b, err := own.Set("cache", name)
		if err != nil || (a.Prefix() == b.Prefix()) != same {
			t.Errorf("%s: %s and %s (%v)", name, a.Prefix(), b.Prefix(), err)
		}
	}
	for text, want := range map[string]string{`{"format": 2, "hosts": []}`: "upgrade ggmlpack", "<<<<<<< HEAD": "is damaged", "{}": `no "format"`} {
		_, err := LoadLock(filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{LockFile: text}), LockFile))
		testkit.WantError(t, err, want)
	}
}

// fakeClient installs one package with the hash in $SERVED, and counts its runs.
const fakeClient = `#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/conda-meta" "$2/bin"
echo tool >"$2/bin/ninja"
echo "{\"sha256\": \"$SERVED\"}" >"$2/conda-meta/ninja-1.0-0.json"
echo run >>"$0.runs"
`

func TestInstallChecksHashesAndMendsDamage(t *testing.T) {
	testkit.Slow(t)
	set, err := loadLock(t, "testdata/format-1.lock").Set(t.TempDir(), "cmake")
	client := filepath.Join(t.TempDir(), "micromamba")
	if err != nil || os.WriteFile(client, []byte(fakeClient), 0o755) != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(client)+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("SERVED", "another")
	testkit.WantError(t, set.Install(t.Context(), nil), "has SHA-256 another, but the lock says", "ggmlpack lock cmake")
	if set.Installed() {
		t.Fatal("a refused set counts as installed")
	}
	t.Setenv("SERVED", set.Conda[0].SHA256)
	wantRuns := func(want int) {
		t.Helper()
		err := set.Install(t.Context(), nil)
		if runs, _ := os.ReadFile(client + ".runs"); err != nil || strings.Count(string(runs), "run") != want {
			t.Fatalf("the client ran %q (%v), want %d times", runs, err, want)
		}
	}
	wantRuns(2)
	wantRuns(2)
	testkit.Write(t, set.Prefix(), map[string]string{"bin/ninja": ""})
	wantRuns(3)
}

func TestNothingOfTheCallersShellReachesALockedBuild(t *testing.T) {
	for _, name := range []string{"CFLAGS", "CXXFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "CONDA_PREFIX", "CMAKE_PREFIX_PATH", "CC", "PATH"} {
		t.Setenv(name, "stray")
	}
	for _, platform := range matrix.Platforms()[:8] {
		compiler, err := loadLock(t, "").Compiler("/cache", platform)
		if err != nil {
			t.Fatal(err)
		}
		if all := strings.Join(
			compiler.Environ(nil),
			" ",
		) + compiler.CFlags + compiler.CXXFlags + compiler.LinkFlags; strings.Contains(
			all,
			"stray",
		) {
			t.Errorf("%s: %s", platform, all)
		}
	}
}
