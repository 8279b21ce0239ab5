// Package standin makes small releases for tests of packing and publishing. Their libraries are real, so that they pass
// the audit, but they hold no ggml.
package standin

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Spec describes a release. The zero value gives ggml 1.1.1 with one CPU level for linux-x64.
type Spec struct {
	GGML string
	// Version is the release's own, by default that of ggml.
	Version string
	// Build changes the bytes of every library, as another compiler would.
	Build string
	// Compiler is the ABI that the parts state, by default "gnu".
	Compiler  string
	Platforms []matrix.Platform
	Backends  []matrix.Backend
	// Runtime gives each backend a vendor runtime, with this many bytes of data in a sub-folder.
	Runtime int
	// Chooser puts a program with the companion's name into the core.
	Chooser bool
}

// Release writes the release into a new folder.
func Release(t testing.TB, spec Spec) string {
	t.Helper()
	spec.GGML = cmp.Or(spec.GGML, "1.1.1")
	if spec.Platforms == nil {
		spec.Platforms = []matrix.Platform{matrix.LinuxX64}
	}
	var staged []release.Staged
	for _, platform := range spec.Platforms {
		staged = append(staged, maker{t, t.TempDir(), spec, platform}.parts()...)
	}
	dir := filepath.Join(t.TempDir(), "dist")
	Add(t, dir, spec, staged...)
	return dir
}

// Add puts more parts into the release that spec describes.
func Add(t testing.TB, dir string, spec Spec, staged ...release.Staged) {
	t.Helper()
	ggml := cmp.Or(spec.GGML, "1.1.1")
	head := bundles.Index{
		Name:    "ggml",
		Version: cmp.Or(spec.Version, ggml),
		GGML:    bundles.Source{Version: ggml, SHA256: fmt.Sprintf("%064x", ggml)},
	}
	if _, err := release.Add(t.Context(), dir, head, staged); err != nil {
		t.Fatal(err)
	}
}

// Stage archives one part into a temporary folder.
func Stage(t testing.TB, part bundles.Part, inputs ...release.Input) release.Staged {
	t.Helper()
	staged, err := release.Stage(t.TempDir(), part, inputs)
	if err != nil {
		t.Fatal(err)
	}
	return staged
}

// Noise returns bytes that do not compress, the same for the same seed.
func Noise(seed string, size int) []byte {
	var key [32]byte
	copy(key[:], seed)
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(key).Read(data)
	return data
}

// companion names the option that package npm looks for in a real one.
const companion = "#!/bin/sh\n# backend_dirs\n"

type maker struct {
	t        testing.TB
	dir      string
	spec     Spec
	platform matrix.Platform
}

func (m maker) parts() []release.Staged {
	license := release.Input{Path: "licenses/ggml/LICENSE", Role: bundles.RoleLicense, Data: []byte("MIT\n")}
	base := m.library("ggml-base", bundles.RoleLibrary)
	front := m.library("ggml", bundles.RoleLibrary)
	dev := []release.Input{{Path: "include/ggml.h", Role: bundles.RoleDev, Data: []byte("// " + m.spec.GGML + "\n")}}
	if m.platform.OS() != "windows" {
		dev = append(dev, release.Input{Path: "libggml.so", Role: bundles.RoleDev, Link: front.Path})
	}
	level := m.part(bundles.KindLevel, "")
	level.Level = "x64"
	level.Rank = 1
	core := []release.Input{base, front, license}
	if m.spec.Chooser {
		core = append(core,
			release.Input{Path: chooser.Program(m.platform), Role: bundles.RoleProgram, Data: []byte(companion)})
	}
	staged := []release.Staged{
		Stage(m.t, m.part(bundles.KindCore, ""), core...),
		Stage(m.t, level, m.library("ggml-cpu-x64", bundles.RoleModule)),
		Stage(m.t, m.part(bundles.KindDev, ""), append(dev, license)...),
	}
	for _, backend := range m.spec.Backends {
		staged = append(staged, Stage(m.t, m.part(bundles.KindBackend, backend), m.module(backend)))
		if m.spec.Runtime > 0 {
			runtime := bundles.Part{
				Kind:     bundles.KindRuntime,
				Platform: m.platform,
				Backend:  backend,
				Components: []bundles.Component{
					{Name: "vendor-" + string(backend), Version: "13.0.2", License: "LicenseRef-Vendor"},
				},
			}
			staged = append(staged, Stage(
				m.t,
				runtime,
				release.Input{
					Path: "kernels/" + string(backend) + "/all.dat",
					Role: bundles.RoleData,
					Data: Noise(string(backend)+string(m.platform), m.spec.Runtime),
				},
				release.Input{Path: "licenses/vendor/EULA", Role: bundles.RoleLicense, Data: []byte("terms\n")},
			))
		}
	}
	return staged
}

func (m maker) part(kind bundles.Kind, backend matrix.Backend) bundles.Part {
	part := bundles.Part{
		Kind:     kind,
		Platform: m.platform,
		Backend:  backend,
		ABI:      bundles.ABI{Compiler: cmp.Or(m.spec.Compiler, "gnu")},
		Toolchain: []bundles.Component{
			{Name: "gcc", Version: "13.4.0"},
		},
		Options: map[string]string{"GGML_BACKEND_DL": "ON"},
	}
	if m.platform.OS() == "linux" {
		part.Requires = []bundles.Requirement{{Type: bundles.RequireGlibc, Min: "2.17"}}
	}
	return part
}

// module makes modules that share a name, as those of cuda12 and cuda13 do, differ in their bytes.
func (m maker) module(backend matrix.Backend) release.Input {
	m.spec.Build += string(backend)
	return m.library("ggml-"+backend.Family(), bundles.RoleModule)
}

func (m maker) library(name string, role bundles.Role) release.Input {
	source := fmt.Sprintf("const char *standin(void) { return %q; }\n", name+m.spec.GGML+m.spec.Build+m.spec.Compiler)
	file := "lib" + name + ".so"
	if role == bundles.RoleModule {
		source += "void *ggml_backend_init(void) { return 0; }\nint ggml_backend_score(void) { return 1; }\n"
	} else {
		file += ".1"
	}
	compiler := "gcc"
	flags := []string{"-fPIC", "-Wl,-soname," + file}
	if m.platform.OS() == "windows" {
		file = name + ".dll"
		compiler = "x86_64-w64-mingw32-gcc"
		flags = []string{"-Wl,--no-insert-timestamp,--disable-auto-image-base,--entry=0"}
	}
	out := testkit.Compile(m.t, compiler, filepath.Join(m.dir, file), source,
		append(flags, "-shared", "-nostdlib", "-s")...)
	return release.Input{Path: file, Role: role, Source: out}
}
