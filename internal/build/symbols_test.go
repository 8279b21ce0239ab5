//go:build linux && amd64

package build_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (w *workshop) backtrace(settings ...string) string {
	w.Helper()
	args := []string{"-nx", "-batch"}
	for _, setting := range settings {
		args = append(args, "-iex", "set "+setting)
	}
	return w.tool(
		"gdb",
		append(args, "-ex", "run", "-ex", "backtrace", "--args", "app/paint-cli", "crash")...).Want(w, 0,
		"SIGSEGV").Stdout
}

func TestGDBNamesACrashFromTheSymbols(t *testing.T) {
	for kept, want := range map[string]string{"functions": "planted_crash ()", "lines": "planted_crash () at ggml/paint.c:9"} {
		t.Run(kept, func(t *testing.T) {
			w := newProject(t, paintTargets+"symbols: "+kept+"\n")
			w.build("linux-x64/cpu/x64").Want(t, 0)
			w.paintSays()
			if trace := w.backtrace("debuginfod enabled off"); strings.Contains(trace, "planted_crash") {
				t.Errorf("the shipped library still names its functions:\n%s", trace)
			}
			w.run("merge", "merged", "dist").Want(t, 0)
			w.run("pack", "merged", "--format", "symbols", "--out", "symbols").Want(t, 0, "written")
			trace := w.backtrace("debuginfod enabled off", "debug-file-directory "+w.path("symbols"))
			if !strings.Contains(trace, want) {
				t.Errorf("gdb did not say %q:\n%s", want, trace)
			}
			w.env = append(w.env, "DEBUGINFOD_URLS=file://"+w.path("symbols"), "DEBUGINFOD_CACHE_PATH="+w.path("debuginfod"))
			if trace := w.backtrace("debuginfod enabled on"); !strings.Contains(trace, want) {
				t.Errorf("debuginfod's client did not give %q:\n%s", want, trace)
			}
		})
	}
}

func TestSymbolsAreNeverPublished(t *testing.T) {
	w := newWorkshop(t)
	w.build("linux-x64/cpu/x64").Want(t, 0)
	if kept, _ := filepath.Glob(w.path("dist/.symbols/*")); len(kept) != 2 {
		t.Errorf("the release keeps %q, want the symbols of the core and of the level", kept)
	}
	w.run("publish", "dist", "site").Want(t, 0)
	w.run("pack", "site", "--format", "symbols").Want(t, 2, "never published")

	w.write("ggmlpack.yaml", "symbols: none\n")
	w.wantStatuses(0, "core=cached cpu/x64=cached", "linux-x64/cpu/x64")
	// Those of the published release stay until they have been packed.
	w.run("pack", "dist", "--format", "symbols", "--out", "symbols").Want(t, 0, ".debug")
	w.build("linux-x64/cpu/x64").Want(t, 0)
	for _, pattern := range []string{"*.*", "kept/*/.symbols"} {
		if left, _ := filepath.Glob(w.path("dist/.symbols/" + pattern)); len(left) > 0 {
			t.Errorf("%q outlived their index", left)
		}
	}
	w.run("pack", "dist", "--format", "symbols").Want(t, 2, "has no symbols")
	if _, err := os.Stat(w.path("packages")); err == nil {
		t.Error("a refused pack made its folder")
	}
}
