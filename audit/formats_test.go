package audit_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// deb packs a folder with dpkg-deb. fields are further lines of the control file.
func deb(t testing.TB, dir, fields string, flags ...string) string {
	t.Helper()
	out := join(t.TempDir(), "demo.deb")
	control := join(dir, "DEBIAN")
	testkit.Write(
		t,
		control,
		map[string]string{"control": "Package: demo\nVersion: 1\nMaintainer: nobody\nDescription: test\n" + fields + "\n"},
	)
	testlibs.Command(t, "dpkg-deb", append(flags, "-b", dir, out)...)
	must(t, os.RemoveAll(control))
	return out
}

// rpm packs a folder with rpmbuild. fields are further lines of the spec's preamble.
func rpm(t testing.TB, dir, fields string) string {
	t.Helper()
	top := t.TempDir()
	spec := testlibs.Write(
		t,
		join(top, "demo.spec"),
		[]byte("Name: demo\nVersion: 1\nRelease: 1\nSummary: test\nLicense: MIT\nAutoReqProv: no\n"+fields+
			"\n%description\n%install\ncp -a "+dir+"/. %{buildroot}\n%files\n/*\n"),
	)
	testlibs.Command(t, "rpmbuild", "-bb", "-D", "_topdir "+top, "-D", "_dbpath "+top, "-D",
		"__os_install_post %{nil}", "-D", "_build_id_links none", spec)
	made, err := filepath.Glob(join(top, "RPMS/*/*.rpm"))
	must(t, err)
	return made[0]
}

func TestDebRPMAnd7zAreRead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	gone := linux.Library(t, join(t.TempDir(), "libgone.so"), provider)
	lib := linux.Library(t, join(dir, "opt/libuser.so.1"), user, gone)
	must(t, os.Link(lib, join(dir, "opt/libtwin.so")), os.Symlink("libuser.so.1", join(dir, "opt/libuser.so")))
	seven := join(t.TempDir(), "a.7z")
	locked := join(t.TempDir(), "locked.7z")
	testlibs.Command(t, "7zz", "a", "-snl", seven, join(dir, "opt"))

	for _, packed := range []string{deb(t, dir, "Architecture: amd64"), deb(t, dir, "Architecture: amd64", "-Zgzip"), rpm(t, dir, ""), seven} {
		says(t, want(t, run(t, packed), "error missing-library libgone.so"), "libtwin.so", "libuser.so.1")
		data := testlibs.Read(t, packed)
		says(
			t,
			want(t, run(t, stored(t, testlibs.Zip(t, testlibs.Entry{Name: "inner", Data: data}))),
				"error missing-library libgone.so"),
			"inner/opt/lib",
		)
		for _, kept := range []int{20, 150, len(data) / 2, len(data) - 30} {
			if _, err := audit.Path(t.Context(), stored(t, data[:kept])); !errors.Is(err, audit.ErrUnreadable) {
				t.Errorf("the first %d bytes of %s give %v", kept, filepath.Base(packed), err)
			}
		}
	}

	testlibs.Command(t, "7zz", "a", "-psecret", locked, lib)
	plain := join(t.TempDir(), "plain.7z")
	testlibs.Command(t, "7zz", "a", "-mx0", plain, lib)
	flipped := testlibs.Read(t, plain)
	flipped[len(flipped)/2] ^= 1
	for _, path := range []string{locked, stored(t, flipped)} {
		if _, err := audit.Path(t.Context(), path); !errors.Is(err, audit.ErrUnreadable) {
			t.Errorf("%s gives %v", path, err)
		}
	}
}

func FuzzPackages(f *testing.F) {
	dir := f.TempDir()
	seven := join(f.TempDir(), "a.7z")
	lib := linux.Library(f, join(dir, "usr/lib/liba.so"), provider)
	testlibs.Command(f, "7zz", "a", "-mhc=off", seven, lib)
	for _, packed := range []string{deb(f, dir, "Architecture: amd64\nDepends: libc6 (>= 2.28), a | b", "-Znone"), rpm(f, dir, "Requires: liba.so.1()(64bit)"), seven} {
		testlibs.AddDamaged(f, testlibs.Read(f, packed), 150)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := audit.Path(t.Context(), stored(t, data)); err != nil && !fault.IsInput(err) {
			t.Fatalf("%v is not an input error", err)
		}
	})
}
