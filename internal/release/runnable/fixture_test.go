//go:build linux && amd64

package runnable_test

import (
	"bytes"
	"io"
	"log"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func newRegistry(t *testing.T) *standin.Server {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return standin.Serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))))
}

const serverSource = `#include <math.h>
#include <stdio.h>
int main(int count, char **words) { printf("serving %s %.0f\n", words[count - 1], cbrt(count * count * count)); }`

// newRelease has a CPU and a Vulkan bundle for Linux and Windows, and on Linux the program "server".
func newRelease(t *testing.T) string {
	t.Helper()
	spec := standin.Spec{
		Platforms: []matrix.Platform{matrix.LinuxX64, matrix.WinX64},
		Backends:  []matrix.Backend{matrix.Vulkan},
	}
	dist := standin.Release(t, spec)
	program := testkit.Compile(t, "gcc", filepath.Join(t.TempDir(), "server"), serverSource, "-lm")
	required, err := needs.Of(matrix.LinuxX64, []string{program})
	testlibs.Must(t, err)
	part := bundles.Part{
		Kind:     bundles.KindProject,
		Variant:  bundles.Programs,
		Platform: matrix.LinuxX64,
		ABI:      bundles.ABI{Compiler: "gnu"},
		Requires: required,
	}
	standin.Add(t, dist, spec, standin.Stage(t, part,
		release.Input{Path: "server", Role: bundles.RoleProgram, Source: program},
		release.Input{Path: "lib/notes.txt", Role: bundles.RoleData, Data: []byte("not the base's lib")}))
	return dist
}

// layerOf holds this machine's libraries of those names, laid out as in Debian's images, and the other entries.
func layerOf(t *testing.T, libraries []string, entries ...archive.Entry) v1.Layer {
	t.Helper()
	var packed bytes.Buffer
	out := archive.NewTarGz(&packed)
	for _, entry := range entries {
		testlibs.Must(t, out.Add(entry, bytes.NewReader(nil)))
	}
	for _, library := range libraries {
		data := testlibs.Read(t, filepath.Join("/lib/x86_64-linux-gnu", library))
		entry := archive.Entry{Path: "usr/lib/x86_64-linux-gnu/" + library, Mode: 0o755, Size: int64(len(data))}
		testlibs.Must(t, out.Add(entry, bytes.NewReader(data)))
	}
	testlibs.Must(t, out.Close())
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(packed.Bytes())), nil
	})
	testlibs.Must(t, err)
	return layer
}

func glibcLayer(t *testing.T) v1.Layer {
	return layerOf(t, []string{"ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6"},
		archive.Entry{Path: "lib", Link: "usr/lib"},
		archive.Entry{Path: "lib64/ld-linux-x86-64.so.2", Link: "/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"})
}

// pushBase publishes the layers in Docker's format, as an index whose only image is for the architecture.
func pushBase(t *testing.T, reference, arch string, layers ...v1.Layer) string {
	t.Helper()
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Cmd: []string{"bash"}, User: "65532", Env: []string{"PATH=/bin", "LANG=C"}},
	})
	testlibs.Must(t, err)
	image, err = mutate.AppendLayers(image, layers...)
	testlibs.Must(t, err)
	index := mutate.AppendManifests(empty.Index, mutate.IndexAddendum{
		Add:        image,
		Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}},
	})
	ref, err := name.ParseReference(reference)
	testlibs.Must(t, err)
	testlibs.Must(t, remote.WriteIndex(ref, index))
	return reference
}

func pull(t *testing.T, reference string) (v1.Image, v1.Config) {
	t.Helper()
	ref, err := name.ParseReference(reference)
	testlibs.Must(t, err)
	image, err := remote.Image(ref)
	testlibs.Must(t, err)
	config, err := image.ConfigFile()
	testlibs.Must(t, err)
	return image, config.Config
}
