package publish_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func tool(t *testing.T, name string, args ...string) testkit.Result {
	t.Helper()
	return testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, name), args...))
}

// newKey has minisign itself make a key pair with no password.
func newKey(t *testing.T) (public, secret string) {
	t.Helper()
	dir := t.TempDir()
	public = filepath.Join(dir, "key.pub")
	secret = filepath.Join(dir, "key")
	tool(t, "minisign", "-G", "-W", "-p", public, "-s", secret).Want(t, 0)
	return public, secret
}

func TestRealGGMLComputesFromEveryForm(t *testing.T) {
	dist := testkit.Release(t)
	site := t.TempDir()
	registry := standin.Registry(t)
	public, secret := newKey(t)
	standin.Login(t, registry.Host, standin.Password)
	testkit.Ggmlpack(t, "sign", dist, "--key", secret).Want(t, 0)
	testkit.Ggmlpack(t, "publish", dist, site).Want(t, 0)
	var published struct{ Digest string }
	reference := "oci://" + registry.Host + "/team/ggml:latest"
	if err := json.Unmarshal(
		[]byte(testkit.Ggmlpack(t, "publish", dist, reference, "--json").Want(t, 0).Stdout),
		&published,
	); err != nil {
		t.Fatal(err)
	}
	for _, from := range []string{reference, standin.Serve(t, http.FileServer(http.Dir(site))).URL} {
		t.Setenv("GGMLPACK_CACHE", t.TempDir())
		installed := filepath.Join(t.TempDir(), "ggml")
		testkit.Ggmlpack(
			t,
			"install",
			from,
			installed,
			"--backend",
			"cpu",
			"--pin-key",
			public,
			"--pin-digest",
			published.Digest,
		).Want(t,
			0)
		testkit.Ggmlpack(t, "check", installed, "--backend", "cpu").Want(t, 0, "CPU")
	}
	archives, _ := filepath.Glob(filepath.Join(site, "*-linux-x64-cpu.tar.gz"))
	testkit.Ggmlpack(t, "check", archives[0], "--backend", "cpu").Want(t, 0, "CPU")
}

func TestADockerfileCopiesAWorkingFolder(t *testing.T) {
	// A container build needs user namespaces or root, which many machines that run tests do not grant.
	testkit.Full(t)
	dist := testkit.Release(t)
	registry := standin.Registry(t)
	dir := t.TempDir()
	keychain := standin.Login(t, registry.Host, standin.Password)
	testkit.Ggmlpack(t, "publish", dist, "oci://"+registry.Host+"/ggml:v1").Want(t, 0)
	testkit.Write(
		t,
		dir,
		map[string]string{
			"context/Dockerfile": "FROM scratch\nCOPY --from=" + registry.Host + "/ggml:v1-cpu / /opt/ggml\n",
		},
	)
	tool(
		t,
		"buildah",
		"--root",
		dir+"/root",
		"--runroot",
		dir+"/run",
		"--storage-driver",
		"vfs",
		"build",
		"--isolation",
		"chroot",
		"--tls-verify=false",
		"--authfile",
		keychain,
		"--output",
		dir+"/image",
		dir+"/context",
	).Want(t,
		0)
	testkit.Ggmlpack(t, "check", dir+"/image/opt/ggml", "--backend", "cpu").Want(t, 0, "CPU")
}

func TestPinsRefuseAnythingElse(t *testing.T) {
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	dist := standin.Release(t, standin.Spec{})
	index := filepath.Join(dist, bundles.IndexFile)
	public, secret := newKey(t)
	stranger, _ := newKey(t)
	install := func(flags ...string) testkit.Result {
		return testkit.Ggmlpack(
			t,
			append([]string{"install", dist, filepath.Join(t.TempDir(), "ggml"), "--platform", "linux-x64"}, flags...)...,
		)
	}
	install("--pin-key", public).Want(t, 1, "not trusted", "no signature")
	install("--pin-digest", strings.Repeat("0", 64)).Want(t, 1, "not trusted")
	install("--pin-digest", "").Want(t, 2, "64 hexadecimal digits")
	install("--pin-key", "").Want(t, 2, "neither a public key")

	tool(t, "minisign", "-S", "-s", secret, "-m", index).Want(t, 0)
	text, _ := os.ReadFile(public)
	install("--pin-key", strings.Split(string(text), "\n")[1]).Want(t, 0)
	install("--pin-key", stranger).Want(t, 1, "which is not pinned")

	text, _ = os.ReadFile(secret)
	t.Setenv("GGMLPACK_SIGN_KEY", strings.ReplaceAll(string(text), "\n", "\r\n"))
	testkit.Ggmlpack(t, "sign", dist).Want(t, 0)
	tool(t, "minisign", "-V", "-p", public, "-m", index).Want(t, 0)
	install("--pin-key", stranger, "--pin-key", public).Want(t, 0)

	standin.Add(t, dist, standin.Spec{Version: "2"})
	install("--pin-key", public).Want(t, 1, "changed since it was signed")
	testkit.Ggmlpack(t, "publish", dist, t.TempDir()).Want(t, 1, "run `ggmlpack sign` again")
}

// everyWayOut runs each form of pack and publish, and fails the test if one writes or sends anything.
func everyWayOut(t *testing.T, dist string, check func(testkit.Result)) {
	t.Helper()
	feed := standin.NewFeed(t)
	out := filepath.Join(t.TempDir(), "out")
	t.Setenv("NUGET_API_KEY", standin.Password)
	for _, args := range [][]string{
		{"pack", dist, "--out", out, "--format", "tar"}, {"pack", dist, "--out", out, "--format", "oci"}, {"pack", dist, "--out", out, "--format", "nuget"},
		{"publish", dist, out}, {"publish", dist, "oci://" + feed.Host + "/ggml:1"}, {"publish", dist, "nuget+" + feed.Index},
	} {
		check(testkit.Ggmlpack(t, args...))
		files, _ := filepath.Glob(filepath.Join(out, "[^.]*"))
		if requests := feed.Take(); files != nil || requests != nil {
			t.Errorf("%q wrote %v and sent %v", args, files, requests)
		}
	}
}

func TestNothingThatFailsTheAuditGoesOut(t *testing.T) {
	dist := standin.Release(t, standin.Spec{})
	dir := t.TempDir()
	vendor := testkit.Compile(t, "gcc", dir+"/libvendor.so", "int vendor(void) { return 1; }", "-shared",
		"-Wl,-soname,libvendor.so")
	module := testkit.Compile(t, "gcc", dir+"/module.so",
		"int vendor(void); int ggml_backend_init(void) { return vendor(); }", "-shared", "-fPIC", vendor)
	standin.Add(
		t,
		dist,
		standin.Spec{},
		standin.Stage(t, bundles.Part{Kind: bundles.KindBackend, Platform: matrix.LinuxX64, Backend: matrix.Vulkan},
			release.Input{Path: "libggml-vulkan.so", Role: bundles.RoleModule, Source: module}),
	)
	everyWayOut(t, dist, func(result testkit.Result) { result.Want(t, 1, "libvendor.so") })
}

func TestAReleaseThatLacksACellIsRefused(t *testing.T) {
	dist := standin.Release(t, standin.Spec{})
	t.Chdir(
		testkit.Write(t, t.TempDir(),
			map[string]string{"ggmlpack.yaml": "platforms: linux-x64\nbackends: [cpu, vulkan]\nlevels: [x64, haswell]\n"}),
	)
	everyWayOut(t, dist, func(result testkit.Result) { result.Want(t, 1, "linux-x64/cpu/haswell, linux-x64/vulkan;") })
	testkit.Ggmlpack(t, "pack", dist).Want(t, 0, "cpu.tar.gz")
	testkit.Ggmlpack(t, "publish", dist, "site", "--partial").Want(t, 0, "index.json")
}

func TestWrongUse(t *testing.T) {
	dist := standin.Release(t, standin.Spec{})
	t.Chdir(t.TempDir())
	for says, args := range map[string][]string{
		"use tar, oci, nuget, wheel, npm or symbols": {"pack", dist, "--format", "deb"},
		"is not a release":                           {"pack", "."},
		"250MB":                                      {"pack", dist, "--format", "nuget", "--max-size", "250"},
		`"https://127.0.0.1/ggml"`:                   {"publish", dist, "https://me:secret@127.0.0.1/ggml?token=secret"},
		"no key to sign with":                        {"sign", dist},
	} {
		testkit.Ggmlpack(t, args...).Want(t, 2, says)
	}
}
