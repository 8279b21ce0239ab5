//go:build linux && amd64

package runnable_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestTheEntrypointRunsInARootThatHoldsOnlyTheImage(t *testing.T) {
	testkit.Unshare(t)
	host := newRegistry(t).Host
	dist := newRelease(t)
	base := pushBase(t, host+"/base:12", "amd64", glibcLayer(t))
	publish := []string{"publish", dist, "oci://" + host + "/app:1", "--base", base, "--entrypoint", "server 'a b'"}
	testkit.Ggmlpack(t, publish...).Want(t, 0, "win-x64/cpu gets no image", ":1-vulkan")

	image, config := pull(t, host+"/app:1")
	testlibs.Must(t, validate.Image(image))
	if config.User != "65532" || config.Cmd != nil || strings.Join(config.Env, " ") != "LANG=C PATH=/opt/ggml:/bin" {
		t.Errorf("the CPU image has %+v", config)
	}
	root := t.TempDir()
	unpack := exec.CommandContext(t.Context(), testkit.Need(t, "tar"), "-xC", root)
	unpack.Stdin = mutate.Extract(image)
	testkit.Exec(t, unpack).Want(t, 0)
	words := append([]string{"--ro-bind", root, "/"}, config.Entrypoint...)
	testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, "bwrap"), words...)).Want(t, 0, "serving a b 2")

	if _, vulkan := pull(t, host+"/app:1-vulkan"); !slices.Contains(vulkan.Env, "NVIDIA_VISIBLE_DEVICES=all") {
		t.Errorf("the Vulkan image has %+v", vulkan)
	}
	if again := testkit.Ggmlpack(t, publish...).Want(t, 0); strings.Contains(again.Stdout, "written") {
		t.Errorf("a second run made other images:\n%s", again.Stdout)
	}
	testkit.Ggmlpack(t, "audit", "oci://"+host+"/app:1-cpu").Want(t, 0)
	testkit.Ggmlpack(t, "pick", "oci://"+host+"/app:1").Want(t, 2, "not an image built on it")
	// The release itself may stand beside its images, but never in their place.
	testkit.Ggmlpack(t, "publish", dist, "oci://"+host+"/app:1").Want(t, 1, "never replaced")
	testkit.Ggmlpack(t, "publish", dist, "oci://"+host+"/app:release-1").Want(t, 0)
}

func TestNothingIsPublishedOnABaseThatDoesNotServe(t *testing.T) {
	server := newRegistry(t)
	host := server.Host
	dist := newRelease(t)
	glibc := glibcLayer(t)
	good := pushBase(t, host+"/good", "amd64", glibc)
	over := func(name, path string) string {
		return pushBase(t, host+"/"+name, "amd64", glibc, layerOf(t, nil, archive.Entry{Path: path}))
	}
	musl := pushBase(t, host+"/musl", "amd64", layerOf(t, nil, archive.Entry{Path: "lib/ld-musl-x86_64.so.1"}))
	for _, c := range []struct {
		flags  string
		status int
		want   string
	}{
		{"--base " + over("deleted", "usr/lib/x86_64-linux-gnu/.wh.libm.so.6"), 1, "libm.so.6"},
		{"--base " + over("no-loader", "lib64/.wh.ld-linux-x86-64.so.2"), 1, "ld-linux-x86-64.so.2"},
		{"--base " + over("taken", "opt/ggml/old"), 2, "already has /opt/ggml/old"},
		{"--base " + musl, 2, "needs glibc"},
		{"--base " + pushBase(t, host+"/arm", "arm64", glibc), 2, "no image for linux/amd64"},
		{"--base " + good + " --base vulkan=" + host + "/deleted", 1, "linux-x64/vulkan would not load"},
		{"--base " + host + "/absent", 2, "check the repository and the tag"},
		{"--base debian:12", 2, "HOST/REPO"},
		{"--base vulcan=" + good, 2, "only cpu, vulkan"},
		{"--base " + good + " --base " + good, 2, "BACKEND=IMAGE"},
		{"--base " + good + " --entrypoint client", 2, "has only server"},
		{"--entrypoint server", 2, "needs --base"},
	} {
		server.Take()
		args := append([]string{"publish", "--no-smoke", dist, "oci://" + host + "/app:1"}, strings.Fields(c.flags)...)
		testkit.Ggmlpack(t, args...).Want(t, c.status, c.want)
		if i := slices.IndexFunc(server.Take(), func(r string) bool { return strings.HasPrefix(r, "PUT") }); i >= 0 {
			t.Errorf("%s sent something", c.flags)
		}
	}
	testkit.Ggmlpack(t, "publish", dist, t.TempDir(), "--base", good).Want(t, 2, "--base goes with")
}
