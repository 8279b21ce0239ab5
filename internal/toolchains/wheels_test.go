package toolchains

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/rpc"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// writeWheel makes Acme_Blas 1.2 for a platform, with a dependency that no index has.
func writeWheel(t *testing.T, dir, tag string, files map[string]string) string {
	t.Helper()
	files["Acme_Blas-1.2.dist-info/METADATA"] = "Metadata-Version: 2.1\nName: Acme.Blas\nVersion: 1.2\nLicense: Acme EULA\nRequires-Dist: acme-absent\n\nLicense: prose\n"
	files["Acme_Blas-1.2.dist-info/WHEEL"] = "Wheel-Version: 1.0\nTag: py3-none-" + tag + "\n"
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for name, content := range files {
		entry, err := archive.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(entry, content)
	}
	path := filepath.Join(dir, "Acme_Blas-1.2-py3-none-"+tag+".whl")
	if err := errors.Join(archive.Close(), os.WriteFile(path, wheel.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWheelsForAnotherPlatform(t *testing.T) {
	testkit.Need(t, "pip3")
	index := t.TempDir()
	cache := t.TempDir()
	progress := ui.New(io.Discard)
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", index)
	writeWheel(t, index, "manylinux_2_28_x86_64", map[string]string{"Acme_Blas-1.2.data/data/lib/libacme.so": "ELF"})
	writeWheel(t, index, "win_amd64", map[string]string{
		"Acme_Blas-1.2.data/data/Library/bin/acme.dll": "MZ one",
		"acme/bin/more.dll":                            "MZ two",
		"Acme_Blas-1.2.dist-info/LICENSE.txt":          "terms",
	})
	recipes.Register(acme{})
	t.Cleanup(func() { base.AddedBackends = nil })

	lock := &Lock{Format: lockFormat}
	if changed, err := lock.Renew(t.Context(), []string{"acme"},
		progress); err != nil ||
		!slices.Equal(changed, []string{"acme"}) {
		t.Fatalf("Renew changed %q: %v", changed, err)
	}
	if text, _ := lock.Marshal(); strings.Contains(string(text), "/") || len(lock.Hosts[anyHost]) != 1 {
		t.Errorf("the lock must serve any machine and name no place:\n%s", text)
	}
	set, err := lock.Set(cache, "acme")
	if err != nil {
		t.Fatal(err)
	}
	if p := set.Packages(); len(p) != 1 || p[0].Name != "acme-blas" || p[0].Version != "1.2" ||
		p[0].Build != "win_amd64" {
		t.Fatalf("locked %+v", p)
	}
	if err := set.Install(t.Context(), progress); err != nil {
		t.Fatal(err)
	}
	record, err := set.Record(set.Wheels[0])
	if err != nil || record.License != "Acme EULA" || len(record.Licenses) != 1 {
		t.Fatalf("record %+v: %v", record, err)
	}
	for name, want := range map[string]string{"Library/bin/acme.dll": "MZ one", "acme/bin/more.dll": "MZ two", record.Licenses[0]: "terms"} {
		if got, err := os.ReadFile(
			filepath.Join(record.Pristine, name),
		); string(got) != want ||
			!slices.Contains(record.Files, name) {
			t.Errorf("%s holds %q, want %q and a place in %q: %v", name, got, want, record.Files, err)
		}
	}

	t.Run("other bytes under the locked name are refused", func(t *testing.T) {
		writeWheel(t, index, "win_amd64", map[string]string{"acme/bin/more.dll": "rebuilt"})
		fresh, _ := lock.Set(t.TempDir(), "acme")
		testkit.WantError(t, fresh.Install(t.Context(), progress), set.Wheels[0].SHA256, "ggmlpack lock acme")
		if fresh.Installed() {
			t.Error("the set counts as installed")
		}
	})
	t.Run("only an install needs pip", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		fresh, _ := lock.Set(t.TempDir(), "acme")
		testkit.WantError(t, fresh.Installable(), "pip")
		if err := errors.Join(set.Installable(), set.Install(t.Context(), progress)); err != nil {
			t.Error(err)
		}
	})
}

func TestWheelEntriesStayInThePrefix(t *testing.T) {
	for _, name := range []string{"../outside", "Acme_Blas-1.2.data/data/../outside", "Acme_Blas-1.2.data/data/../../outside"} {
		set := Set{dir: t.TempDir()}
		wheel := writeWheel(t, t.TempDir(), "any", map[string]string{name: "x"})
		testkit.WantError(t, set.unpackWheel(t.Context(), Package{Name: "acme-blas", Version: "1.2"}, wheel), name)
		if fsutil.Exists(filepath.Join(set.dir, "outside")) {
			t.Errorf("%s was written", name)
		}
	}
}

func TestARecipesLockPinsAWheelForAnotherPython(t *testing.T) {
	testkit.Need(t, "pip3")
	index := t.TempDir()
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", index)
	wheel := filepath.Join(index, "Acme_Blas-1.2-7-cp36-cp36-win_amd64.whl")
	if err := os.Rename(writeWheel(t, index, "win_amd64", map[string]string{"acme.dll": "MZ"}), wheel); err != nil {
		t.Fatal(err)
	}
	wheels, _ := wheelsIn(index)
	pinned := LockedSet{Wheels: slices.Collect(maps.Keys(wheels))}
	text, _ := (&Lock{Format: lockFormat, Hosts: map[string]map[string]LockedSet{anyHost: {"acme": pinned, "not-its-own": pinned}}}).Marshal()
	recipes.Register(acme{lock: text})
	t.Cleanup(func() { base.AddedBackends = nil })

	lock, err := LoadLock("")
	if err != nil {
		t.Fatal(err)
	}
	set, err := lock.Set(t.TempDir(), "acme")
	if err != nil {
		t.Fatal(err)
	}
	if err := set.Install(t.Context(), nil); err != nil {
		t.Error(err)
	}
	_, err = lock.Set("cache", "not-its-own")
	testkit.WantError(t, err, "has no set")
}

type acme struct {
	rpc.Recipe
	lock []byte
}

func (a acme) Profile() recipes.Profile {
	return recipes.Profile{
		Catalog: toolchains.Catalog{
			Lock: a.lock,
			Sets: map[string]toolchains.Set{"acme": {Platform: matrix.WinX64, Wheels: []string{"acme-blas==1.*"}}},
		},
	}
}
