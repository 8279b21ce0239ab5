package smoke

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/offline"
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// startC compiles a program whose main function has the body, and starts it. It may call gone, whose library is deleted.
func startC(t *testing.T, platform matrix.Platform, body string) error {
	t.Helper()
	compiler := "gcc"
	if platform == matrix.WinX64 {
		compiler = "x86_64-w64-mingw32-gcc"
		testkit.Need(t, "wine")
	}
	dir := t.TempDir()
	library := testkit.Compile(t, compiler, filepath.Join(dir, "gone.dll"), "int gone(void) { return 0; }", "-shared")
	source := "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n" +
		"int gone(void);\nint main(void) { " + body + " }"
	testkit.Compile(t, compiler, filepath.Join(dir, "program.exe"), source, "-Wl,--as-needed", library)
	cache, err := fsutil.CacheRoot()
	if err := errors.Join(err, os.Remove(library)); err != nil {
		t.Fatal(err)
	}
	machine, err := emulate.New(t.Context(), cache, platform, "")
	if err != nil {
		t.Fatal(err)
	}
	in := installation{work: dir, folder: dir, machine: machine}
	return in.start(t.Context(), platform, bundles.File{Path: "program.exe"})
}

func testStarts(t *testing.T, platform matrix.Platform, bodies map[string]string) {
	for body, want := range bodies {
		err := startC(t, platform, body)
		if want != "" {
			testkit.WantError(t, err, want)
		} else if err != nil {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestAProgramThatDiesAtItsStartFails(t *testing.T) {
	t.Parallel()
	testStarts(t, host.Platform(), map[string]string{
		"return gone();":                  "could not be loaded",
		"abort();":                        "crashed",
		"return *(volatile int *)0;":      "crashed",
		`puts("usage"); return 2;`:        "",
		"for (;;) sleep(1);":              "",
		`for (;;) puts("a chat prompt");`: "",
	})
}

func TestAWindowsProgramThatDiesAtItsStartFails(t *testing.T) {
	testkit.Full(t)
	testkit.Only(t, runtime.GOARCH == "amd64", "wine runs these programs only on x64")
	testStarts(t, matrix.WinX64, map[string]string{
		"return gone();":             "could not be loaded",
		"abort();":                   "crashed",
		"return *(volatile int *)0;": "crashed",
		`puts("usage"); return 2;`:   "",
	})
}

func TestAStartedProgramSeesNothingOfTheUsers(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("LLAMA_ARG_HOST", "example.com")
	t.Chdir(home)
	body := `if (getenv("LLAMA_ARG_HOST")) abort();
		fopen("litter", "w");
		if (chdir(getenv("HOME"))) abort();
		fopen("litter", "w");`
	if offline.CanIsolate() {
		ours, _ := os.Readlink("/proc/self/ns/net")
		body += `char net[64] = ""; if (readlink("/proc/self/ns/net", net, 63) < 0 || !strcmp(net, "` + ours + `")) abort();`
	}
	if err := startC(t, host.Platform(), body); err != nil {
		t.Error(err)
	}
	if left, _ := os.ReadDir(home); len(left) > 0 {
		t.Errorf("the program left %v", left)
	}
}
