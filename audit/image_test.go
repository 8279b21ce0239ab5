package audit_test

import (
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/oci"
)

// serve starts a registry on loopback, and returns the name of a repository in it.
func serve(t *testing.T) string {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://") + "/app"
}

func push(t *testing.T, repository string, image v1.Image) string {
	ref, err := name.ParseReference(repository + ":1")
	must(t, err, remote.Write(ref, image))
	return "oci://" + ref.Name()
}

func withLayer(t *testing.T, base v1.Image, entries ...entry) v1.Image {
	data := testlibs.Tar(t, entries...)
	layer, err := tarball.LayerFromOpener(
		func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
	)
	must(t, err)
	image, err := mutate.AppendLayers(base, layer)
	must(t, err)
	return image
}

func TestOurReleaseInARegistryAndInALayout(t *testing.T) {
	repository := serve(t)
	s := newSmall(t, linux, smallOptions{coreSource: newGlibc})
	rel := standin.Open(t, s.dir, publish.Options{})
	dir := t.TempDir()
	_, pushErr := oci.Push(t.Context(), rel, "oci://"+repository+":1")
	_, packErr := oci.Pack(t.Context(), rel, dir, "")
	must(t, pushErr, packErr)
	for _, source := range []string{"oci://" + repository + ":1", dir, stored(t, tarOf(t, dir, ""))} {
		says(t, clean(t, source), "linux-x64/cpu ", "linux-x64/cuda13 ", "glibc 2.36")
	}
	refused(t, "oci://"+repository+":absent", "check the repository and the tag")
}

func TestAnImageIsJudgedAgainstItsOwnSystem(t *testing.T) {
	repository := serve(t)
	work := t.TempDir()
	dep := linux.Library(t, join(work, "libdep.so"), provider)
	driver := linux.Library(t, join(work, "libcuda.so.1"), "int cuInit;")
	app := entry{
		Name: "app/libuser.so",
		Data: testlibs.Read(t, linux.Library(t, join(work, "libuser.so"), user+newGlibc, dep, driver)),
	}
	base := withLayer(
		t,
		empty.Image,
		entry{Name: "lib", Link: "/usr/lib"},
		entry{Name: "etc/ld.so.conf.d/dep.conf", Data: []byte("# ours\n/opt/dep\n")},
		entry{Name: "usr/lib/x86_64-linux-gnu/libc.so.6", Data: testlibs.Read(t, "/lib/x86_64-linux-gnu/libc.so.6")},
		entry{Name: "usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", Data: testlibs.Read(t, "/lib64/ld-linux-x86-64.so.2")},
	)
	whole := withLayer(t, base, app, entry{Name: "opt/dep/libdep.so", Data: testlibs.Read(t, dep)})
	says(t, clean(t, push(t, repository, whole)), "the host's libcuda.so.1")

	removed := withLayer(t, whole, entry{Name: "opt/dep/.wh.libdep.so"},
		entry{Name: "elsewhere/libdep.so", Data: testlibs.Read(t, dep)})
	says(t, want(t, run(t, push(t, repository, removed)), "error missing-library libdep.so"),
		"elsewhere/libdep.so is there")
	mended, err := mutate.Config(removed, v1.Config{Env: []string{"LD_LIBRARY_PATH=/elsewhere"}})
	must(t, err)
	clean(t, push(t, repository, mended))

	onDisk, err := layout.Write(t.TempDir(), empty.Index)
	must(t, err, onDisk.AppendImage(removed))
	want(t, run(t, string(onDisk)), "error missing-library libdep.so")

	// Without a system of its own, an image is an archive like any other.
	want(t, run(t, push(t, repository, withLayer(t, empty.Image, app))), "error missing-library libdep.so",
		"error glibc-floor GLIBC_2.36")
	artifact, err := mutate.AppendLayers(mutate.ConfigMediaType(empty.Image, "application/vnd.oci.empty.v1+json"),
		static.NewLayer(testlibs.Zip(t, app), "application/zip"))
	must(t, err)
	want(t, run(t, push(t, repository, artifact)), "error missing-library libdep.so", "error glibc-floor GLIBC_2.36")
}
