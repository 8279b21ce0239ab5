package audit_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestTheAuditCommand(t *testing.T) {
	t.Parallel()
	good := t.TempDir()
	bad := t.TempDir()
	dep := linux.Library(t, join(good, "libdep.so"), provider)
	testlibs.Copy(t, join(bad, "libuser.so"), linux.Library(t, join(good, "libuser.so"), user, dep))

	testkit.Ggmlpack(t, "audit", good, "--json").Want(t, 0, `"findings": []`)
	testkit.Ggmlpack(
		t,
		"audit",
		good,
		"--tree",
	).Want(t, 0, "  libuser.so\n  ├── libdep.so\n  │   └── libc.so.6 [baseline]",
		"0 errors")
	testkit.Ggmlpack(t, "audit", bad, "--with", dep, "--tree").Want(t, 0, "libdep.so [companion]")
	testkit.Ggmlpack(
		t,
		"audit",
		bad,
		"--policy",
		policy(t, "accept: {rule: missing-library, reason: shipped apart}"),
	).Want(t, 0,
		"shipped apart")
	inProject := exec.CommandContext(t.Context(), testkit.Binary(t), "audit", bad)
	inProject.Dir = testkit.Write(
		t,
		t.TempDir(),
		map[string]string{
			"ggmlpack.yaml": "audit: {policy: p.yaml}",
			"p.yaml":        "accept: {rule: missing-library, reason: the project's}",
		},
	)
	testkit.Exec(t, inProject).Want(t, 0, "the project's")
	testkit.Ggmlpack(t, "audit", "--diff", good, bad).Want(t, 1, "file-lost: libdep.so is gone")
	testkit.Ggmlpack(t, "audit", "--diff", good).Want(t, 2, "two paths")
	testkit.Ggmlpack(t, "audit", join(good, "absent")).Want(t, 2, "cannot read")

	var result struct{ Findings []map[string]string }
	must(t, json.Unmarshal([]byte(testkit.Ggmlpack(t, "audit", good, bad, "--json").Want(t, 1).Stdout), &result))
	if len(result.Findings) != 1 {
		t.Fatalf("findings: %v", result.Findings)
	}
	for key, value := range map[string]string{"rule": "missing-library", "severity": "error", "file": "libuser.so", "name": "libdep.so", "input": bad} {
		if result.Findings[0][key] != value {
			t.Errorf("%s is %q, want %q", key, result.Findings[0][key], value)
		}
	}
}

func TestWhyAnswersForThisMachine(t *testing.T) {
	dir := t.TempDir()
	elsewhere := t.TempDir()
	t.Setenv("LD_LIBRARY_PATH", "")
	dep := linux.Library(t, join(dir, "libdep.so"), provider)
	lib := linux.Library(t, join(dir, "libuser.so"), user+newGlibc, dep, "-lm")
	testkit.Ggmlpack(t, "why", lib, "--tree").Want(t, 0, "should load here", "/libm.so.6")
	testkit.Ggmlpack(t, "why", "libm.so.6").Want(t, 0, "should load here")
	testkit.Ggmlpack(t, "why", "libnowhere.so.1").Want(t, 1, "not on this machine's search path", "/usr/lib")
	testkit.Ggmlpack(t, "why", join(dir, "absent.so")).Want(t, 2, "cannot read")
	testkit.Ggmlpack(t, "why", windows.Library(t, join(dir, "a.dll"), provider)).Want(t, 1, "built for win-x64")
	testkit.Ggmlpack(t, "why", testlibs.Musl.Library(t, join(dir, "libmusl.so"), provider)).Want(t, 1,
		"built against musl")
	testkit.Ggmlpack(t, "why", testlibs.Write(t, join(dir, "libcut.so"), testlibs.Read(t, lib)[:3000])).Want(t, 1,
		"cut short")

	testkit.Ggmlpack(t, "why", testlibs.Write(t, join(dir, "libweb.so"), []byte("\x00asm"))).Want(t, 1,
		"it is WebAssembly")

	versions := testlibs.Write(t, join(elsewhere, "versions"), []byte("GLIBC_2.999 { work; };"))
	future := linux.Library(t, join(t.TempDir(), "libm.so.6"), provider, "-Wl,--version-script="+versions)
	testkit.Ggmlpack(t, "why", linux.Library(t, join(dir, "libfuture.so"), user, future)).Want(t, 1,
		"needs version GLIBC_2.999 of /")

	decoy := linux.Library(t, join(elsewhere, "libdep.so"), "int older;")
	t.Setenv("LD_LIBRARY_PATH", elsewhere)
	testkit.Ggmlpack(t, "why", lib).Want(t, 1, "needs work, which "+decoy+" does not export",
		"not the libdep.so beside it")
	must(t, os.Rename(dep, decoy))
	testkit.Ggmlpack(t, "why", lib).Want(t, 0)
	t.Setenv("LD_LIBRARY_PATH", "")
	testkit.Ggmlpack(t, "why", lib, "--json").Want(t, 1, `"missing-library"`, "The loader searches "+dir)
}

func TestWhyKnowsWhatTheCPULacks(t *testing.T) {
	t.Parallel()
	lib := linux.Library(t, join(t.TempDir(), "libggml-cpu.so"), kernel, "-O3", "-mavx2")
	why := func(features ...string) *audit.Report {
		report, err := audit.Why(t.Context(), lib, linux.Platform, features)
		must(t, err)
		return report
	}
	want(t, why("avx", "avx2"))
	want(t, why("avx"), "error cpu-level avx2")
}
