package pkgfile

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// Debian's packaging and PyInstaller strip every library, and the first stops at one that cannot be stripped.
func TestAForwarderStillForwardsAfterStrip(t *testing.T) {
	forwarder := Forwarder(platforms.ArchOf(runtime.GOARCH), "libreal.so.1")
	dir := testkit.Write(t, t.TempDir(), map[string]string{"libreal.so": string(forwarder)})
	testkit.Compile(t, "gcc", filepath.Join(dir, "libreal.so.1"), "int answer(void) { return 42; }", "-shared", "-fPIC")
	path := filepath.Join(dir, "libreal.so")
	result := testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, "strip"), path)).Want(t, 0)
	if result.Stderr != "" {
		t.Errorf("strip said: %s", result.Stderr)
	}
	library, err := dl.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if answer := library.Func("answer"); answer == 0 || answer.Int() != 42 {
		t.Error("the stripped forwarder does not lead to the library")
	}
}
