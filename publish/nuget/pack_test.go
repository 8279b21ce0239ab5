package nuget_test

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/nuget"
)

func pack(t *testing.T, dir, out string, limit int64, metadata nuget.Metadata) []publish.Artifact {
	t.Helper()
	artifacts, err := nuget.Pack(t.Context(), standin.Open(t, dir, publish.Options{MaxSize: limit}), out, metadata)
	if err != nil {
		t.Fatal(err)
	}
	return artifacts
}

func TestTheVendorRuntimeHasItsOwnPackage(t *testing.T) {
	dir := standin.Release(
		t,
		standin.Spec{
			Platforms: []matrix.Platform{matrix.LinuxX64, matrix.WinX64},
			Backends:  []matrix.Backend{matrix.Vulkan},
			Runtime:   100,
		},
	)
	out := t.TempDir()
	metadata := nuget.Metadata{
		Prefix:      "My.App",
		Authors:     `R&D <"ggml">`,
		Description: "</description>]]> $(Secret) ü",
		Repository:  "https://example.com/a?b&c",
	}
	first := pack(t, dir, out, 0, metadata)
	if again := pack(t, dir, t.TempDir(), 0, metadata); len(first) != 3 || !reflect.DeepEqual(first, again) {
		t.Errorf("two packs gave\n%v\n%v", first, again)
	}
	for id, want := range map[string][]string{
		"Cpu":         {"libggml-base.so.1", "libggml.so.1", "LICENSE", "libggml-cpu-x64.so", "ggml-base.dll", "ggml.dll", "LICENSE", "ggml-cpu-x64.dll", "libggml.so"},
		"Vulkan":      {"libggml-vulkan.so", "ggml-vulkan.dll"},
		"Vulkan.Deps": {"all.dat", "EULA", "all.dat", "EULA"},
	} {
		spec, err := standin.ReadNuspec(filepath.Join(out, "My.App.Backend."+id+".1.1.1.nupkg"))
		if err != nil || spec.Authors != metadata.Authors || spec.Repository.URL != metadata.Repository ||
			!strings.HasPrefix(spec.Description, metadata.Description) {
			t.Fatalf("%s says %+v: %v", id, spec, err)
		}
		var got []string
		for _, name := range spec.Files {
			if strings.HasPrefix(name, "runtimes/") {
				got = append(got, filepath.Base(name))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s holds %q, want %q", id, got, want)
		}
	}
}

func TestNoPackageIsOverTheLimit(t *testing.T) {
	dir := standin.Release(t, standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}, Runtime: 3e6})
	for limit, most := range map[int64]int{50e3: 80, 1e6: 7, 1.5e6: 6, 3e6: 5, 3.1e6: 3} {
		artifacts := pack(t, dir, t.TempDir(), limit, nuget.Metadata{})
		if len(artifacts) > most ||
			slices.ContainsFunc(artifacts, func(a publish.Artifact) bool { return a.Size > limit }) {
			t.Errorf("a limit of %d gave %v", limit, artifacts)
		}
	}
}

func TestVersionsAndNames(t *testing.T) {
	for version, want := range map[string]string{"v1.02": "1.2.0", "b4567": "0.0.4567", "1.1.1.0+abc": "1.1.1", "1.1.1.10": "1.1.1.10", "1.1.0-rc.1": "1.1.0-rc.1"} {
		if got := pack(t, standin.Release(t, standin.Spec{Version: version}), t.TempDir(), 0, nuget.Metadata{})[0].Name; got != "Ggml.Backend.Cpu."+want+".nupkg" {
			t.Errorf("version %s gave %s", version, got)
		}
	}
	_, err := nuget.Pack(
		t.Context(),
		standin.Open(t, standin.Release(t, standin.Spec{Version: "nightly"}), publish.Options{}),
		t.TempDir(),
		nuget.Metadata{},
	)
	testkit.WantError(t, err, `cannot take the version "nightly"`)
	_, err = nuget.Pack(t.Context(), standin.Open(t, standin.Release(t, standin.Spec{}), publish.Options{}),
		t.TempDir(), nuget.Metadata{Prefix: "../x"})
	testkit.WantError(t, err, "cannot name a NuGet package")
}
