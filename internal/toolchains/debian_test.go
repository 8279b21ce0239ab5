//go:build linux

package toolchains

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// archive is a folder in the layout of Debian's, without signatures.
type archive struct {
	*testing.T
	dir string
}

func serveArchive(t *testing.T) archive {
	testkit.Need(t, "apt-get")
	testkit.Slow(t)
	a := archive{t, t.TempDir()}
	server := httptest.NewServer(http.FileServer(http.Dir(a.dir)))
	t.Cleanup(server.Close)
	t.Setenv(MirrorVariable, server.URL)
	settings := `Acquire::http::Proxy::127.0.0.1 "DIRECT"; Acquire::AllowInsecureRepositories "true";`
	t.Setenv("APT_CONFIG", testkit.Write(t, t.TempDir(), map[string]string{"apt.conf": settings})+"/apt.conf")
	return a
}

// publish makes a version of libacme the only package of a suite.
func (a archive) publish(suite, version, content string) {
	control := "Package: libacme\nVersion: " + version + "\nArchitecture: amd64\nMaintainer: Acme\nDescription: BLAS\n"
	tree := testkit.Write(a, a.TempDir(), map[string]string{
		"DEBIAN/control":                  control,
		"etc/acme.conf":                   "",
		"usr/lib/libacme.so.1.0":          content,
		"usr/share/doc/libacme/copyright": "terms",
	})
	testlibs.Must(a, os.Symlink("libacme.so.1.0", tree+"/usr/lib/libacme.so.1"))
	testlibs.Must(a, os.Symlink("/etc/acme.conf", tree+"/usr/lib/acme.conf"))
	path := "pool/" + suite + "/libacme_" + version + "_amd64.deb"
	file := filepath.Join(a.dir, path)
	testlibs.Must(a, os.RemoveAll(filepath.Dir(file)))
	testlibs.Must(a, os.MkdirAll(filepath.Dir(file), 0o755))
	testkit.Exec(a, exec.CommandContext(a.Context(), testkit.Need(a, "dpkg-deb"), "--build", tree, file)).Want(a, 0)
	data := testlibs.Read(a, file)
	list := fmt.Sprintf("%sFilename: %s\nSize: %d\nSHA256: %x\n", control, path, len(data), sha256.Sum256(data))
	testkit.Write(a, a.dir, map[string]string{"dists/" + suite + "/main/binary-amd64/Packages": list})
}

func (a archive) lock() (Set, error) {
	want := toolchains.Set{Platform: matrix.LinuxX64, Debian: []string{"libacme=7.* experimental sid"}}
	host, locked, err := solve(a.Context(), a.TempDir(), want)
	lock := &Lock{Machine: thisMachine, Hosts: map[string]map[string]LockedSet{host: {"acme": locked}}}
	set, _ := lock.Set(a.TempDir(), "acme")
	return set, err
}

func TestDebiansPackages(t *testing.T) {
	a := serveArchive(t)
	a.publish("experimental", "7.2+dfsg-1~exp1", "first")
	a.publish("sid", "6.4-1", "old")
	first, err := a.lock()
	testlibs.Must(t, err)
	testlibs.Must(t, first.Install(t.Context(), nil))
	if got := string(testlibs.Read(t, first.Prefix()+"/lib/libacme.so.1")); got != "first" {
		t.Errorf("the library holds %q", got)
	}
	record, err := first.Record(first.Debian[0])
	if err != nil || string(testlibs.Read(t, first.LicenseFiles()[0])) != "terms" {
		t.Errorf("the record is %+v: %v", record, err)
	}
	if found, _ := filepath.Glob(first.Prefix() + "/*/acme.conf"); len(found) > 0 {
		t.Errorf("%s is from outside /usr, or leads there", found)
	}
	onANewMachine := first
	onANewMachine.dir = filepath.Join(t.TempDir(), "acme")

	a.publish("experimental", "7.2+dfsg-1~exp1", "rebuilt")
	testkit.WantError(t, onANewMachine.Install(t.Context(), nil), "but the lock says "+first.Debian[0].SHA256)

	a.publish("experimental", "8.0-1~exp1", "too new")
	testkit.WantError(t, onANewMachine.Install(t.Context(), nil),
		"libacme 7.2+dfsg-1~exp1", "keep only the current version", MirrorVariable, "ggmlpack lock acme")
	testlibs.Must(t, first.Install(t.Context(), nil))
	_, err = a.lock()
	testkit.WantError(t, err, "no libacme=7.*", "upgrade ggmlpack")

	a.publish("sid", "7.2+dfsg-2", "second")
	renewed, err := a.lock()
	testlibs.Must(t, err)
	if p := renewed.Debian[0]; p.Version != "7.2+dfsg-2" || !strings.HasPrefix(p.Path, "pool/sid/") {
		t.Errorf("the renewed lock has %+v", p)
	}
	testlibs.Must(t, renewed.Install(t.Context(), nil))
}

func TestDebiansPackagesNeedAMirror(t *testing.T) {
	t.Setenv(MirrorVariable, "")
	t.Setenv("PATH", t.TempDir())
	set := Set{LockedSet: LockedSet{Debian: []Package{{Name: "libacme"}}}, dir: t.TempDir()}
	testkit.WantError(t, set.Installable(), MirrorVariable)
}

func TestAptIsAskedForItsMirrorOnce(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\necho asked >>\"$0.log\"\necho file:///mirror\n"
	testlibs.Must(t, os.WriteFile(filepath.Join(dir, "apt-get"), []byte(script), 0o755))
	t.Setenv(MirrorVariable, "")
	t.Setenv("PATH", dir)
	set := Set{LockedSet: LockedSet{Debian: []Package{{Name: "libacme"}}}, dir: t.TempDir()}
	for range 3 {
		testlibs.Must(t, set.Installable())
	}
	if log := string(testlibs.Read(t, filepath.Join(dir, "apt-get.log"))); log != "asked\n" {
		t.Errorf("apt was asked more than once: %q", log)
	}
}
