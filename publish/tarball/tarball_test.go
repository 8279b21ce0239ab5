package tarball_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/tarball"
)

var withRuntime = standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}, Runtime: 3 << 20}

func pack(t testing.TB, dir, out string) []publish.Artifact {
	t.Helper()
	artifacts, err := tarball.Pack(t.Context(), standin.Open(t, dir, publish.Options{}), out)
	if err != nil {
		t.Fatal(err)
	}
	return artifacts
}

func written(artifacts []publish.Artifact) []string {
	var names []string
	for _, artifact := range artifacts {
		if artifact.Status == publish.Written {
			names = append(names, artifact.Name)
		}
	}
	return names
}

func checkSums(t *testing.T, dir string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, "sha256sum"), "--check", "--strict", "SHA256SUMS")
	cmd.Dir = dir
	testkit.Exec(t, cmd).Want(t, 0)
}

func extract(t *testing.T, archive, dir string) {
	t.Helper()
	args := []string{"tar", "-xzf", archive, "-C", dir}
	if strings.HasSuffix(archive, ".zip") {
		args = []string{"unzip", "-q", archive, "-d", dir}
	}
	testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, args[0]), args[1:]...)).Want(t, 0)
}

func TestOtherToolsUnpackWhatTheIndexStates(t *testing.T) {
	spec := withRuntime
	spec.Platforms = []matrix.Platform{matrix.LinuxX64, matrix.WinX64}
	dir := standin.Release(t, spec)
	pack(t, dir, dir)
	checkSums(t, dir)
	for top, extension := range map[string]string{"ggml-1.1.1-linux-x64-vulkan": ".tar.gz", "ggml-1.1.1-win-x64-vulkan": ".zip"} {
		whole := t.TempDir()
		halves := t.TempDir()
		extract(t, filepath.Join(dir, top+extension), whole)
		extract(t, filepath.Join(dir, top+".slim"+extension), halves)
		if _, err := os.Stat(filepath.Join(halves, top, "kernels")); err == nil {
			t.Errorf("the slim archive of %s holds the runtime", top)
		}
		extract(t, filepath.Join(dir, top+".runtime"+extension), halves)
		testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, "diff"), "-r", whole, halves)).Want(t, 0)

		data, _ := os.ReadFile(filepath.Join(whole, top, bundles.InstalledFile))
		index, err := bundles.Parse(data)
		if err != nil || len(index.Bundles) != 1 || len(index.Parts) != 5 {
			t.Fatalf("%s has index %+v: %v", top, index, err)
		}
		for _, part := range index.Parts {
			for _, file := range part.Files {
				if sum, _, err := fsutil.HashFile(
					filepath.Join(whole, top, file.Path),
				); err != nil ||
					file.Link == "" && sum != file.SHA256 {
					t.Errorf("%s of %s is not as the index states: %v", file.Path, top, err)
				}
			}
		}
	}
}

func TestTwoPacksGiveTheSameBytes(t *testing.T) {
	first := pack(t, standin.Release(t, withRuntime), t.TempDir())
	second := pack(t, standin.Release(t, withRuntime), t.TempDir())
	if !reflect.DeepEqual(first, second) {
		t.Errorf("%v\n%v", first, second)
	}
}

func TestOnlyStaleOrDamagedArchivesAreWrittenAgain(t *testing.T) {
	const cpu = "ggml-1.1.1-linux-x64-cpu.tar.gz"
	dir := standin.Release(t, withRuntime)
	out := t.TempDir()
	pack(t, dir, out)
	if names := written(pack(t, dir, out)); names != nil {
		t.Errorf("with nothing changed, wrote %v", names)
	}

	data, _ := os.ReadFile(filepath.Join(out, cpu))
	data[len(data)/2]++
	testkit.Write(t, out, map[string]string{cpu: string(data)})
	if names := written(pack(t, dir, out)); !slices.Equal(names, []string{cpu}) {
		t.Errorf("with one byte of one archive changed, wrote %v", names)
	}

	if names := written(pack(t, standin.Release(t, standin.Spec{Build: "other"}), out)); !slices.Contains(names, cpu) {
		t.Errorf("after a rebuild, wrote %v", names)
	}
	if left, _ := filepath.Glob(filepath.Join(out, "*vulkan*")); left != nil {
		t.Errorf("a bundle that is gone left %v", left)
	}
	checkSums(t, out)

	pack(t, standin.Release(t, standin.Spec{Version: "2"}), out)
	if list, _ := os.ReadFile(filepath.Join(out, "SHA256SUMS")); !strings.Contains(string(list), cpu) {
		t.Errorf("another version's archive is gone:\n%s", list)
	}
	checkSums(t, out)
}

func TestADamagedPartLeavesNoArchive(t *testing.T) {
	dir := standin.Release(t, standin.Spec{})
	out := t.TempDir()
	rel := standin.Open(t, dir, publish.Options{})
	name := rel.Index.Parts[0].Archive.Name
	testkit.Write(t, dir, map[string]string{name: "cut short"})
	_, err := tarball.Pack(t.Context(), rel, out)
	testkit.WantError(t, err, name)
	if left, _ := filepath.Glob(filepath.Join(out, "ggml*")); left != nil {
		t.Errorf("left %v", left)
	}
}

func TestALedgerOfFormat1IsRead(t *testing.T) {
	record := `{"release": "ggml-1.1.1", "key": "", "sha256": "` + fsutil.HashBytes([]byte("ours")) + `"}`
	out := testkit.Write(t, t.TempDir(), map[string]string{
		".packed.json": `{"format": 1, "archives": {"gone.zip": ` + record + `, "edited.zip": ` + record + `}}`,
		"gone.zip":     "ours", "edited.zip": "the user's",
	})
	pack(t, standin.Release(t, standin.Spec{}), out)
	if left, _ := filepath.Glob(filepath.Join(out, "*.zip")); len(left) != 1 || filepath.Base(left[0]) != "edited.zip" {
		t.Errorf("left %v", left)
	}
}
