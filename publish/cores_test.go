package publish_test

import (
	"archive/zip"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestAReleaseWithTwoCoresIsMergedAuditedAndPacked(t *testing.T) {
	windows := []matrix.Platform{matrix.WinX64}
	mingw := standin.Release(t, standin.Spec{Platforms: windows, Backends: []matrix.Backend{matrix.Vulkan}})
	msvc := standin.Release(t,
		standin.Spec{Platforms: windows, Backends: []matrix.Backend{matrix.HIP}, Compiler: "msvc", Runtime: 10})
	dist := filepath.Join(t.TempDir(), "dist")
	out := t.TempDir()
	all := filepath.Join(t.TempDir(), "all")
	for range 2 {
		testkit.Ggmlpack(t, "merge", dist, msvc, mingw).Want(t, 0, "win-x64/cpu+msvc", "win-x64/hip", "win-x64/vulkan")
	}
	testkit.Ggmlpack(t, "install", dist, all, "--platform", "win-x64").Want(t, 0)
	for _, format := range []string{"tar", "oci", "nuget"} {
		testkit.Ggmlpack(t, "pack", dist, "--format", format, "--out", filepath.Join(out, format)).Want(t, 0)
	}
	testkit.Ggmlpack(t, "audit", dist, all, filepath.Join(out, "oci")).Want(t, 0)
	archive, err := zip.OpenReader(filepath.Join(out, "tar", "ggml-1.1.1-win-x64-hip.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	for _, name := range []string{"ggml-base.dll", "ggml-cpu-x64.dll", "ggml-hip.dll"} {
		if _, err := archive.Open("ggml-1.1.1-win-x64-hip/" + name); err != nil {
			t.Error(err)
		}
	}
	rival := standin.Release(t,
		standin.Spec{Platforms: windows, Backends: []matrix.Backend{matrix.HIP}, Compiler: "msvc", Build: "another"})
	testkit.Ggmlpack(t, "merge", dist, rival).Want(t, 1, "conflict over part win-x64/core+msvc")
}
