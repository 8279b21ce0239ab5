package publish_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestOtherPeoplesChecksumsStay(t *testing.T) {
	sum := fsutil.HashBytes([]byte("app"))
	theirs := "# made by our pipeline\r\n" + sum + " *app.exe\r\n" + sum + "  uploaded-elsewhere.zip\nSHA256 (app.dmg) = " + sum + "\n" + sum + "  ggml-1.0-src.tar.gz"
	dist := standin.Release(t, standin.Spec{})
	for _, command := range [][]string{{"pack", dist, "--out"}, {"publish", dist}} {
		out := testkit.Write(t, t.TempDir(), map[string]string{"SHA256SUMS": theirs, "app.exe": "app"})
		for range 2 {
			testkit.Ggmlpack(t, append(command, out)...).Want(t, 0)
		}
		if got := read(t, out,
			"SHA256SUMS"); !strings.HasPrefix(got, theirs+"\n") ||
			strings.Count(got, "cpu.tar.gz\n") != 1 {
			t.Errorf("%s left\n%s", command[0], got)
		}
	}
}

func TestOtherPeoplesFilesAreNotReplaced(t *testing.T) {
	dist := standin.Release(t, standin.Spec{})
	const layout = `{"schemaVersion": 2, "manifests": [{"digest": "sha256:%064d", "annotations": {"org.opencontainers.image.ref.name": "1.1.1"}}]}`
	for _, c := range []struct {
		name, content string
		command       []string
	}{
		{"ggml-1.1.1-linux-x64-cpu.tar.gz", "mine", []string{"pack", dist, "--out"}},
		{"ggml-1.1.1-linux-x64-cpu.tar.gz", "mine", []string{"publish", dist}},
		{"ggml-1.1.1-linux-x64-cpu.cdx.json", "mine", []string{"publish", dist}},
		{"Ggml.Backend.Cpu.1.1.1.nupkg", "mine", []string{"pack", dist, "--format", "nuget", "--out"}},
		{"index.json", strings.Replace(layout, "%064d", strings.Repeat("0", 64), 1), []string{"pack", dist, "--format", "oci", "--out"}},
	} {
		out := testkit.Write(t, t.TempDir(), map[string]string{c.name: c.content})
		result := testkit.Ggmlpack(t, append(c.command, out)...)
		if read(t, out, c.name) != c.content {
			t.Errorf("%q replaced %s", c.command, c.name)
			continue
		}
		result.Want(t, 1, "ggmlpack did not make")
	}
}

func TestOurOwnUnpublishedArchivesAreReplaced(t *testing.T) {
	out := t.TempDir()
	for _, build := range []string{"first", "second"} {
		dist := standin.Release(t, standin.Spec{Build: build, Backends: []matrix.Backend{matrix.Vulkan}, Runtime: 300e3})
		testkit.Ggmlpack(t, "pack", dist, "--out", out).Want(t, 0, "written")
		// CI services leave hidden files out of what they pass from job to job.
		os.Remove(filepath.Join(out, ".packed.json"))
	}
}

func TestAnAddressIsNotTakenForAFolder(t *testing.T) {
	dist := standin.Release(t, standin.Spec{})
	t.Chdir(t.TempDir())
	for _, args := range [][]string{
		{"publish", dist, "registry.example.com/team/ggml:1.1.1"}, {"publish", dist, "registry.example.com/team/ggml"},
		{"publish", dist, "localhost:5000/ggml"}, {"publish", dist, "team/ggml:latest"}, {"publish", dist, "example.com/v3/index.json"},
		{"pack", dist, "--format", "oci", "--out", "oci://registry.example.com/ggml"}, {"merge", "registry.example.com/ggml:1", dist},
	} {
		if result := testkit.Ggmlpack(t, args...); !strings.Contains(result.Stderr, "looks like an address") {
			t.Errorf("%q gave %+v", args, result)
		}
	}
	if made, _ := os.ReadDir("."); len(made) > 0 {
		t.Errorf("made %v", made)
	}
	for _, folder := range []string{"./www.example.com/ggml", "www.example.com/again", "ggml-1.1.1/site", "site.new/ggml"} {
		testkit.Ggmlpack(t, "publish", dist, folder).Want(t, 0)
	}
}
