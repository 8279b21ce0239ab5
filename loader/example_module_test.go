package loader_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func goTool(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return testkit.Exec(t, cmd).Want(t, 0).Stdout
}

// buildExample works on a copy of go.mod, so that a newer dependency of this module does not break the example's build.
func buildExample(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(testkit.Root(), "examples", "two-stages")
	scratch := t.TempDir()
	for name, from := range map[string]string{"go.mod": dir, "go.sum": testkit.Root()} {
		data, err := os.ReadFile(filepath.Join(from, name))
		must(t, err)
		testkit.Write(t, scratch, map[string]string{name: string(data)})
	}
	program := filepath.Join(scratch, "two-stages")
	goTool(t, dir, "build", "-buildvcs=false", "-mod=mod", "-modfile", filepath.Join(scratch, "go.mod"), "-o",
		program, ".")
	return program
}

func TestExamplePlacesTwoStages(t *testing.T) {
	program := buildExample(t)
	m := newMachine(t, hopper, hopper)
	testkit.Exec(t, exec.CommandContext(t.Context(), program, m.gpuRelease(), "main=vulkan,head=cpu")).
		Want(t, 0, "main on Vulkan0 (Hopper): [10 -2]", "head on CPU", "[42]")
	testkit.Exec(t, exec.CommandContext(t.Context(), program, "https://127.0.0.1:1", "")).Want(t, 1, "loader/https")
}

func TestLoaderLinksNothingHeavy(t *testing.T) {
	for path := range strings.FieldsSeq(goTool(t, ".", "list", "-deps", ".")) {
		for _, heavy := range []string{"net/http", "crypto/tls", "mage", "containerregistry", "cobra", "internal/build"} {
			if strings.Contains(path, heavy) {
				t.Errorf("the loader links %s", path)
			}
		}
	}
}

// BenchmarkSize compares the example, which includes its own binding, with a program that prints a line.
func BenchmarkSize(b *testing.B) {
	dir := testkit.Write(b, b.TempDir(),
		map[string]string{"main.go": "package main\nimport \"fmt\"\nfunc main() { fmt.Println() }\n"})
	for b.Loop() {
		goTool(b, dir, "build", "-o", "plain", "main.go")
		plain, err := os.Stat(filepath.Join(dir, "plain"))
		must(b, err)
		example, err := os.Stat(buildExample(b))
		must(b, err)
		b.ReportMetric(float64(example.Size()-plain.Size())/1e6, "added-MB")
	}
	b.ReportMetric(0, "ns/op")
}
