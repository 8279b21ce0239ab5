package nuget_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/publish/nuget"
)

// privateRelease states that its ggml has names of its own.
func privateRelease(t *testing.T, build string) string {
	dir := standin.Release(t, standin.Spec{Build: build, Chooser: true})
	path := filepath.Join(dir, bundles.IndexFile)
	index, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	renamed := strings.ReplaceAll(string(index), `"compiler":`, `"naming": "acme-", "compiler":`)
	return testkit.Write(t, dir, map[string]string{bundles.IndexFile: renamed})
}

func TestProductsShareAnApplication(t *testing.T) {
	feed := t.TempDir()
	pack(t, standin.Release(t, standin.Spec{Chooser: true}), feed, 0, nuget.Metadata{Prefix: "Text"})
	pack(t, privateRelease(t, "paint"), feed, 0, nuget.Metadata{Prefix: "Paint"})
	pack(t, privateRelease(t, "speech"), feed, 0, nuget.Metadata{Prefix: "Speech", Folder: "runtimes/{os}-{arch}"})
	pack(t, standin.Release(t, standin.Spec{Build: "other"}), feed, 0, nuget.Metadata{Prefix: "Other"})
	s := testkit.NewSolution(t, feed)
	s.Project("App", "Exe", "return Ggmlpack.Chooser.Library.Length;",
		"Paint.Backend.Cpu", "Speech.Backend.Cpu", "Text.Backend.Cpu")
	s.Run(s.Dotnet, "publish", "App", "-r", "linux-x64", "-o", "out", "-p:GgmlpackVendorRuntime=false").Want(t, 0)
	got := natives(s, "out")
	for _, folder := range []string{"", "Paint/", "runtimes/linux-x64/"} {
		for _, name := range []string{"libggml.so.1", "ggmlpack.json", "ggmlpack-options.json"} {
			if !slices.Contains(got, folder+name) {
				t.Errorf("%s is not among %q", folder+name, got)
			}
		}
		if info, err := os.Stat(filepath.Join(s.Dir, "out", folder, "ggmlpack-chooser")); err != nil || info.Mode()&1 == 0 {
			t.Errorf("not everyone may run the companion in %q: %v", folder, err)
		}
	}

	s.Project("App", "Exe", "return 0;", "Text.Backend.Cpu", "Other.Backend.Cpu")
	s.Run(s.Dotnet, "build", "App").Want(t, 1, "build one with library-prefix")
}

func TestTheCPUsPackageDependsOnItsBinding(t *testing.T) {
	out := t.TempDir()
	metadata := nuget.Metadata{Binding: "LLamaSharp", BindingVersion: "0.27.0"}
	made := pack(t, standin.Release(t, standin.Spec{}), out, 0, metadata)
	archive, err := zip.OpenReader(filepath.Join(out, made[0].Name))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	manifest, _ := fs.ReadFile(archive, "Ggml.Backend.Cpu.nuspec")
	if !strings.Contains(string(manifest), `id="LLamaSharp" version="[0.27.0]"`) {
		t.Errorf("the package does not name its binding:\n%s", manifest)
	}
}
