//go:build linux && amd64

package build_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// everything is long enough, by the recipes' costs, to have its first bundle built apart.
var everything = []string{
	"linux-x64/cpu/x64",
	"linux-x64/cpu/haswell",
	"linux-x64/cpu/skylakex",
	"linux-x64/rpc/cascadelake",
}

// killAt kills a build of everything when it comes to compile a file.
// With one job, all work before that file is over by then.
func (w *workshop) killAt(file string, args ...string) {
	w.Helper()
	w.write("stall", file)
	cmd := w.buildCommand(slices.Concat(everything, args, []string{"-j1"})...)
	w.must(cmd.Start())
	eventually(w.T, "the compiler starts", func() bool { return os.Remove(w.path("stalled")) == nil })
	w.must(cmd.Process.Kill())
	_ = cmd.Wait()
	w.write("stall", "")
}

func (w *workshop) wantParts(name, want string) {
	w.Helper()
	var got []string
	for _, part := range w.release(name).Index.Parts {
		got = append(got, strings.TrimPrefix(part.ID, "linux-x64/"))
	}
	if strings.Join(got, " ") != want {
		w.Fatalf("%s holds %q, want %q", name, got, want)
	}
	testkit.Exec(w, w.command("audit", name)).Want(w, 0)
}

func TestAKilledBuildLeavesTheBundlesThatPassed(t *testing.T) {
	w := newWorkshop(t)
	backends, err := os.ReadFile(w.path("source/src/CMakeLists.txt"))
	w.must(err)
	w.write(
		"source/src/CMakeLists.txt",
		string(
			backends,
		)+"if(TARGET ggml-cpu-haswell)\ntarget_sources(ggml-cpu-haswell PRIVATE ggml-cpu/later.c)\nendif()\n",
	)
	w.write("source/src/ggml-cpu/later.c", "int later;\n")

	w.killAt("later.c")
	w.wantParts("dist", "core cpu/x64 dev")
	w.killAt("second.c")
	w.wantParts("dist", "core cpu/x64 cpu/haswell cpu/skylakex cpu/cascadelake dev")
	w.build(everything...).Want(t, 0)
	w.wantBundles("dist", "linux-x64/cpu linux-x64/rpc")

	entries, _ := filepath.Glob(w.path("cache/parts/*/*"))
	if said := w.build(everything...).Want(t, 0).Stderr; strings.Contains(said, "added to") {
		t.Errorf("a build with no change wrote the release piece by piece:\n%s", said)
	}
	if now, _ := filepath.Glob(w.path("cache/parts/*/*")); len(now) != len(entries) || len(now) == 0 {
		t.Errorf("a build with no change archived or audited again: the cache went from %d entries to %d",
			len(entries), len(now))
	}
	w.build(append(everything, "--out", "at-once")...).Want(t, 0)
	w.wantSameRelease("at-once", "dist")
}

func TestAKilledBuildLeavesTheReleaseThatItWasToReplace(t *testing.T) {
	w := newWorkshop(t)
	w.build(everything...).Want(t, 0)
	w.must(os.CopyFS(w.path("before"), os.DirFS(w.path("dist"))))

	w.write("ggmlpack.yaml", "cmake: {CMAKE_C_FLAGS: -fstack-protector-all}\n")
	w.killAt("second.c")
	w.wantSameRelease("before", "dist")

	w.write("ggmlpack.yaml", "")
	w.write("source/src/ggml-rpc/second.c", "int changed;\n")
	w.write("source/src/ggml-cpu/kernel.c", "int kernel;\n")
	w.killAt("second.c", "--replace")
	w.wantSameRelease("before", "dist")

	w.build(everything...).Want(t, 0, "stays as it is until the build ends")
	w.build(append(everything, "--out", "afresh")...).Want(t, 0)
	w.wantSameRelease("afresh", "dist")
}

func TestTheFirstLevelsFailureKeepsItsLogAndSparesTheRest(t *testing.T) {
	w := newWorkshop(t)
	w.write("source/src/ggml-cpu/kernel.c", "#ifndef __AVX2__\n#error no baseline\n#endif\nint kernel;\n")
	result := w.wantStatuses(
		1,
		"core=built cpu/x64=failed cpu/haswell=built cpu/skylakex=built cpu/cascadelake=built rpc=built", everything...,
	)
	if log, _ := os.ReadFile(result.Parts[1].Log); !strings.Contains(string(log), "no baseline") {
		t.Errorf("the log lacks the error:\n%s", log)
	}
	w.wantParts("dist", "core cpu/haswell cpu/skylakex cpu/cascadelake rpc dev")
}
