//go:build linux && amd64

package build_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestABuildCarriesOnPastAFailure(t *testing.T) {
	w := newWorkshop(t)
	w.write("source/src/ggml-cpu/kernel.c", "#ifdef __AVX2__\n#error no kernel for this level\n#endif\nint kernel;\n")
	w.write("ggmlpack.yaml", "platforms: [linux-x64, win-x64]\nbackends: [cpu, rpc]\nlevels: [x64, haswell]\n")
	result := w.wantStatuses(1,
		"core=built cpu/x64=built cpu/haswell=failed rpc=built win-x64/cpu=skipped win-x64/rpc=skipped", "all")
	failed := result.Parts[2]
	log, err := os.ReadFile(failed.Log)
	w.must(err)
	if !strings.Contains(failed.Reason, "kernel.c:2:2: error: #error no kernel") ||
		!strings.Contains(string(log), "FAILED") {
		t.Errorf("reason %q, log %s", failed.Reason, log)
	}
	w.wantBundles("dist", "linux-x64/cpu linux-x64/rpc")
	if _, ok := w.release("dist").Index.Part("linux-x64/cpu/haswell"); ok {
		t.Error("the failed level was released")
	}
}

func TestTheAuditKeepsABrokenBundleOut(t *testing.T) {
	w := newWorkshop(t)
	library := testkit.Compile(t, "gcc", w.path("sdk/libonlyhere.so"), "int only_here(void) { return 1; }",
		"-shared", "-fPIC", "-Wl,-soname,libonlyhere.so")
	w.write("source/src/ggml-rpc/second.c", "int only_here(void);\nint second(void) { return only_here(); }\n")
	w.write("source/src/ggml-rpc/CMakeLists.txt",
		"add_module(ggml-rpc first.c second.c)\ntarget_link_libraries(ggml-rpc PRIVATE "+library+")\n")
	w.build("linux-x64/rpc/x64").Want(t, 1, "missing-library", "libonlyhere.so")
	w.wantBundles("dist", "linux-x64/cpu")
}

func TestALevelThatFailsTheAuditSparesTheOthers(t *testing.T) {
	w := newWorkshop(t)
	w.write("source/src/ggml-cpu/kernel.c",
		"int absent(void);\n#ifndef __AVX2__\nint kernel(void) { return absent(); }\n#endif\n")
	w.wantStatuses(1, "core=built cpu/x64=failed cpu/haswell=built rpc=built", "linux-x64/cpu/x64",
		"linux-x64/rpc/haswell")
	w.wantBundles("dist", "linux-x64/cpu linux-x64/rpc")
}

func TestASkipIsAnErrorOnlyWhenAskedFor(t *testing.T) {
	w := newWorkshop(t)
	w.write("ggmlpack.yaml", "platforms: linux-x64\nexclude:\n  - cells: '*/rpc'\n    reason: nobody uses it\n")
	w.build(
		"all",
		"--dry-run",
	).Want(t, 0, "excluded: nobody uses it", "this ggml has no vulkan backend",
		"this ggml has no level zen4")
	w.build("all", "--strict").Want(t, 1, "cannot be built here")
	w.build("linux-x64/rpc").Want(t, 1, "linux-x64/rpc cannot be built here: excluded: nobody uses it")
	w.build("linux-x64/cpu/zen4").Want(t, 1, "this ggml has no level zen4")
	w.build("linux-x64/vulcan").Want(t, 2, `did you mean "linux-x64/vulkan"?`)
	w.build("linux-x64/metal").Want(t, 2, "only macOS has Metal")
	w.wantCompiled("")
}

func TestToolsAndOptionsAreCheckedBeforeAnythingCompiles(t *testing.T) {
	w := newWorkshop(t)
	w.build("host/cpu/x64", "--toolchain", "clang").Want(t, 2, `use "locked" or "system"`)
	w.build("host/cpu/x64", "--launcher", "no-such-launcher").Want(t, 2, "was not found")
	w.build("host/cpu/x64", "--out", "cc/dist").Want(t, 2, "cannot write the release", "choose another --out")
	w.write("ggmlpack.yaml", "cmake: {GGML_NATIVE: ON}\n")
	w.build("host/cpu/x64").Want(t, 2, "ggmlpack sets the CMake option GGML_NATIVE itself")
	w.write("ggmlpack.yaml", "cmake: {GGML_RCP: ON}\n")
	w.build("host/cpu/x64", "--dry-run").Want(t, 0, "ggmlpack.yaml:1: this ggml declares no option GGML_RCP")
	w.env = append(w.env, "CC=no-such-compiler")
	w.build("host/cpu/x64").Want(t, 1, "no-such-compiler was not found; install gcc")
	testkit.Exec(
		t,
		w.command("doctor", "linux-x64/cpu", "--toolchain", "system"),
	).Want(t, 1, "missing",
		"no-such-compiler")
	w.wantCompiled("")
}

func TestDryRunPrintsTheCommandsThatRun(t *testing.T) {
	w := newWorkshop(t)
	printed := w.build("linux-x64/cpu/x64", "--dry-run", "-j2").Want(t, 0).Stdout
	if _, err := os.Stat(w.path("dist")); err == nil {
		t.Error("a dry run wrote a release")
	}
	w.wantCompiled("")
	w.build("linux-x64/cpu/x64", "-j2").Want(t, 0)
	logs, _ := filepath.Glob(w.path("cache/work/*/build.log"))
	commands := 0
	for _, path := range logs {
		log, _ := os.ReadFile(path)
		for line := range strings.Lines(string(log)) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				commands++
				if !strings.Contains(printed, command) {
					t.Errorf("the dry run did not print %s", command)
				}
			}
		}
	}
	if commands != 4 {
		t.Errorf("%d commands ran, want CMake and Ninja for each of two trees", commands)
	}
}

func TestWithoutAPackageClientTheMachinesToolsAreAnnounced(t *testing.T) {
	w := newWorkshop(t)
	w.must(os.Mkdir(w.path("bin"), 0o755))
	for _, tool := range []string{"gcc", "g++", "cmake", "ninja", "dirname"} {
		w.must(os.Symlink(testkit.Need(t, tool), w.path("bin/"+tool)))
	}
	w.env = append(w.env, "PATH="+w.path("bin"), "MAMBA_EXE=", "CONDA_EXE=")
	w.build(
		"linux-x64/cpu/x64",
		"--toolchain",
		"locked",
		"--dry-run",
	).Want(t, 0, "using this machine's own tools", "micromamba",
		"CC="+w.path("cc"))
}

func TestAStoppedBuildLeavesNoCompilerAndResumes(t *testing.T) {
	for name, signal := range map[string]os.Signal{"interrupt": os.Interrupt, "kill": os.Kill} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t)
			w.write("stall", "second.c")
			cmd := w.buildCommand("linux-x64/rpc/x64", "-j1")
			w.must(cmd.Start())
			var compiler int
			eventually(t, "the compiler starts", func() bool {
				text, _ := os.ReadFile(w.path("stalled"))
				compiler, _ = strconv.Atoi(strings.TrimSpace(string(text)))
				return compiler != 0
			})
			w.must(cmd.Process.Signal(signal))
			if cmd.Wait() == nil {
				t.Fatal("the stopped build reported success")
			}
			eventually(t, "the compiler ends", func() bool {
				// Where nothing reaps orphans, an ended process lingers with an empty command line.
				line, _ := os.ReadFile("/proc/" + strconv.Itoa(compiler) + "/cmdline")
				return len(line) == 0 || errors.Is(syscall.Kill(compiler, 0), syscall.ESRCH)
			})
			w.wantCompiled("base.c first.c kernel.c plain.c registry.c")
			w.write("stall", "")
			w.wantStatuses(0, "core=cached cpu/x64=cached rpc=built", "linux-x64/rpc/x64")
			w.wantCompiled("second.c")
		})
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestTwoBuildsShareOneCacheAndOneRelease(t *testing.T) {
	w := newWorkshop(t)
	builds := []*exec.Cmd{
		w.buildCommand("linux-x64/rpc/x64"),
		w.buildCommand("linux-x64/cpu/x64", "linux-x64/cpu/haswell"),
	}
	for _, cmd := range builds {
		w.must(cmd.Start())
	}
	for _, cmd := range builds {
		w.must(cmd.Wait())
	}
	w.wantCompiled("base.c first.c kernel.c kernel.c plain.c plain.c registry.c second.c")
	w.build("linux-x64/rpc/x64", "linux-x64/cpu/haswell", "--out", "alone").Want(t, 0)
	w.wantSameRelease("alone", "dist")
}

func TestAReleaseNeverMixesSourcesOrABIs(t *testing.T) {
	w := newWorkshop(t)
	w.build("linux-x64/rpc/x64").Want(t, 0)
	w.build("linux-x64/rpc/x64", "--out", "before").Want(t, 0)

	w.write("ggmlpack.yaml", "defines: {GGML_MAX_NAME: 128}\n")
	w.build("linux-x64/cpu/x64").Want(t, 1, "must never meet", "GGML_MAX_NAME=128")
	w.write("ggmlpack.yaml", "library-prefix: acme\n")
	w.build("linux-x64/cpu/x64").Want(t, 1, "must never meet", "acme-")
	w.write("ggmlpack.yaml", "")
	w.write("source/src/ggml-cpu/kernel.c", "int kernel;\n")
	w.build("linux-x64/cpu/x64").Want(t, 2, "linux-x64/rpc", "another source tree")
	top, err := os.ReadFile(w.path("source/CMakeLists.txt"))
	w.must(err)
	w.write("source/CMakeLists.txt", strings.Replace(string(top), "MAJOR 9", "MAJOR 8", 1))
	w.build("linux-x64/rpc/x64").Want(t, 2, "holds ggml 9.0.0, which cannot be mixed with ggml 8.0.0")
	w.wantSameRelease("before", "dist")
}
