package testkit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Module makes dir a Go module that uses this checkout, with no download, and returns dir.
func Module(t testing.TB, dir string) string {
	t.Helper()
	const name = "github.com/ggmlpack/ggmlpack"
	own, modErr := os.ReadFile(filepath.Join(Root(), "go.mod"))
	sums, sumErr := os.ReadFile(filepath.Join(Root(), "go.sum"))
	if err := errors.Join(modErr, sumErr); err != nil {
		t.Fatal(err)
	}
	module := strings.Replace(string(own), name, "example.com/product", 1)
	module += fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", name, Root())
	return Write(t, dir, map[string]string{"go.mod": module, "go.sum": string(sums)})
}
