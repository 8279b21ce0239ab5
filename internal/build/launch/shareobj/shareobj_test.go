//go:build linux && amd64

package shareobj

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// macros are those that the compiler defines for each of the optional extensions.
var macros = []string{"__AMX_INT8__", "__AVX512BF16__", "__AVX512VBMI__", "__AVX512VNNI__", "__AVXVNNI__"}

// For any file and level, the object holds exactly the kernels that the file has for the level's extensions.
// Levels that differ only in extensions that the file does not ask about share one compile.
func TestALevelGetsItsOwnKernelsAndSharesTheRest(t *testing.T) {
	gcc := testkit.Need(t, "gcc")
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 0))
		dir := t.TempDir()
		asked := 1 + random.IntN(1<<len(macros)-1)
		var source strings.Builder
		source.WriteString("int plain;\n")
		for i, macro := range macros {
			if asked&(1<<i) != 0 {
				fmt.Fprintf(&source, "#ifdef %s\nint kernel%d;\n#endif\n", macro, i)
			}
		}
		testkit.Write(t, dir, map[string]string{"a.c": source.String()})
		log := filepath.Join(dir, "log")
		launcher := filepath.Join(dir, "launcher")
		if err := os.WriteFile(launcher, []byte("#!/bin/sh\nprintf x >>'"+log+"'\nexec \"$@\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		distinct := map[int]bool{}
		for level := range 6 {
			has := random.IntN(1<<len(macros)) | 1<<random.IntN(len(macros))
			object := filepath.Join(dir, fmt.Sprint(level, ".o"))
			args := []string{gcc, "-mavx2", "-mavx512f", "-mavx512bw", fmt.Sprintf("-Dlevel%d_EXPORTS", level)}
			for i, flags := range optional {
				if has&(1<<i) != 0 {
					args = append(args, flags...)
				}
			}
			distinct[has&asked] = true
			if err := compile(
				t.Context(),
				filepath.Join(dir, "store"),
				launcher,
				append(args, "-o", object, "-c", filepath.Join(dir, "a.c")),
			); err != nil {
				t.Fatal(err)
			}
			code, _ := os.ReadFile(object)
			for i, macro := range macros {
				if want := has&asked&(1<<i) != 0; strings.Contains(string(code), fmt.Sprint("kernel", i)) != want {
					t.Errorf("seed %d, %v: want the kernel for %s: %v", seed, args, macro, want)
				}
			}
		}
		if compiles, _ := os.ReadFile(log); len(compiles) != len(distinct) {
			t.Errorf("seed %d: %d compiles for %d distinct objects", seed, len(compiles), len(distinct))
		}
	}
}

func TestACommandIsTakenApartWithNothingLost(t *testing.T) {
	c, understood := parse(strings.Fields("gcc -O3 -MD -MT a.o -MF a.o.d -o a.o -c a.c"))
	if !understood || c.object != "a.o" || !slices.Equal(c.flags, []string{"gcc", "-O3", "a.c"}) ||
		strings.Join(c.dependencyFlags, " ") != "-MD -MT a.o -MF a.o.d" {
		t.Errorf("%+v", c)
	}
	for _, other := range []string{"gcc -o app a.o", "gcc -c a.c", "gcc -c a.c -o"} {
		if _, understood := parse(strings.Fields(other)); understood {
			t.Errorf("%q was taken for a compile to a named object", other)
		}
	}
}

func TestAnErrorInTheFileIsNotKept(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{"a.c": "int broken(\n"})
	args := []string{testkit.Need(t, "gcc"), "-mavx2", "-o", filepath.Join(dir, "a.o"), "-c", filepath.Join(dir, "a.c")}
	for range 2 {
		if compile(t.Context(), filepath.Join(dir, "store"), "", args) == nil {
			t.Fatal("a broken file compiled")
		}
	}
}
