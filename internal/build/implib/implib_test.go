package implib

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

const mingw = "x86_64-w64-mingw32-gcc"

func TestLinkersTakeTheLibrary(t *testing.T) {
	dir := t.TempDir()
	run := func(tool string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), testkit.Need(t, tool), args...)
		cmd.Dir = dir
		return testkit.Exec(t, cmd).Want(t, 0).Stdout
	}
	// The name is too long for a member's header.
	const name = "acme-ggml-base.dll"
	library, err := For(
		testkit.Compile(t, mingw, filepath.Join(dir, name),
			"int count = 1; int add(void) { return 2; } void _Z3cppv(void) {}", "-shared"),
		name,
	)
	if err != nil || os.WriteFile(filepath.Join(dir, "ours.lib"), library, 0o644) != nil {
		t.Fatal(err)
	}

	testkit.Write(t, dir, map[string]string{"theirs.def": "LIBRARY " + name + "\nEXPORTS\nadd\ncount DATA\n"})
	run("llvm-dlltool", "-m", "i386:x86-64", "-d", "theirs.def", "-l", "theirs.lib")
	describe := func(file string) string {
		return strings.ReplaceAll(run("llvm-readobj", "--sections", "--section-data", "--relocations", "--symbols", file),
			file, "")
	}
	if ours, theirs := describe("ours.lib"), describe("theirs.lib"); ours != theirs {
		t.Errorf("ours is\n%s\nand LLVM's is\n%s", ours, theirs)
	}

	testkit.Compile(t, mingw, filepath.Join(dir, "main.o"),
		"__declspec(dllimport) extern int count; int add(void); int start(void) { return add() + count; }", "-c")
	run("lld-link", "/entry:start", "/subsystem:console", "/out:llvm.exe", "main.o", "ours.lib")
	run(mingw, "-nostdlib", "-Wl,--entry=start", "-o", "gnu.exe", "main.o", "ours.lib")
	for _, program := range []string{"llvm.exe", "gnu.exe"} {
		linked, err := binfile.Open(filepath.Join(dir, program))
		if err != nil || !slices.Equal(linked.ImportNames(), []string{name}) || len(linked.Undefined) != 2 {
			t.Errorf("%s imports %+v (%v)", program, linked, err)
		}
	}
}
