//go:build linux && amd64

package build_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
)

func TestOnlyWhatChangedIsCompiled(t *testing.T) {
	w := newWorkshop(t)
	const cell = "linux-x64/rpc/x64"
	w.wantStatuses(0, "core=built cpu/x64=built rpc=built", cell, "linux-x64/cpu/x64")
	w.wantCompiled("base.c first.c kernel.c plain.c registry.c second.c")
	w.wantBundles("dist", "linux-x64/cpu linux-x64/rpc")

	w.wantStatuses(0, "core=cached cpu/x64=cached rpc=cached", cell, "--out", "again")
	w.wantCompiled("")
	w.wantSameRelease("dist", "again")

	w.write("source/README.md", "Words are no input.\n")
	w.write("source/src/ggml-rpc/second.c", "int second(void) { return 3; }\n")
	w.build(cell, "--explain").Want(t, 0, "linux-x64/rpc: changed: source")
	w.wantCompiled("second.c")

	// The core includes this header from the CPU backend's folder.
	w.write("source/src/ggml-cpu/shared.h", "#define SHARED 2\n")
	w.wantStatuses(0, "core=built cpu/x64=built rpc=built", cell)
	w.wantCompiled("base.c")

	w.write("ggmlpack.yaml", "overrides:\n  - cells: '*/rpc'\n    cmake: {CMAKE_C_FLAGS: -DMORE}\n")
	w.build(cell, "--explain").Want(t, 0, `option CMAKE_C_FLAGS ("" to "-DMORE")`)
	w.wantCompiled("first.c second.c")
}

func TestLevelsShareOnlyObjectsThatWouldBeTheSame(t *testing.T) {
	w := newWorkshop(t)
	w.build("linux-x64/cpu/skylakex", "linux-x64/cpu/cascadelake").Want(t, 0)
	w.wantCompiled("base.c kernel.c kernel.c plain.c registry.c")
	dist := w.release("dist")
	for level, want := range map[string]string{"skylakex": "generic kernel", "cascadelake": "kernel for VNNI"} {
		part, _ := dist.Index.Part("linux-x64/cpu/" + level)
		w.must(dist.Staged(part).Walk(func(_ bundles.File, content io.Reader) error {
			module, err := io.ReadAll(content)
			if !strings.Contains(string(module), want) {
				t.Errorf("%s lacks the %s", level, want)
			}
			return err
		}))
	}

	// What was learnt about a file does not outlive an edit.
	w.write("source/src/ggml-cpu/plain.c", "int edited;\n")
	w.build("linux-x64/cpu/skylakex", "linux-x64/cpu/cascadelake").Want(t, 0)
	w.wantCompiled("plain.c")

	// A level is the same whichever others are built with it, and a file that needs an extension unasked still gets it.
	w.build("linux-x64/cpu/cascadelake", "--verify").Want(t, 0)
	w.write("source/src/ggml-cpu/kernel.c",
		"#include <immintrin.h>\n__m512i dot(__m512i a) { return _mm512_dpbusd_epi32(a, a, a); }\n")
	w.wantStatuses(1, "core=cached cpu/skylakex=failed cpu/cascadelake=built", "linux-x64/cpu/skylakex",
		"linux-x64/cpu/cascadelake", "--out", "other")
}

func TestOnlyFilesThatUseAMXAreTunedForIt(t *testing.T) {
	w := newWorkshop(t)
	levels, err := os.ReadFile(w.path("source/src/CMakeLists.txt"))
	w.must(err)
	w.write("source/src/CMakeLists.txt",
		string(levels)+"ggml_add_cpu_backend_variant(sapphirerapids -mavx2 -mamx-tile -mamx-int8)\n")
	w.write("source/src/ggml-cpu/kernel.c", "#ifdef __AMX_INT8__\nint tiles;\n#endif\n")
	w.must(
		os.WriteFile(w.path("launcher"), []byte("#!/bin/sh\necho \"$@\" >>'"+w.path("commands")+"'\nexec \"$@\"\n"), 0o755),
	)
	w.build("linux-x64/cpu/sapphirerapids", "--launcher", "./launcher").Want(t, 0)
	commands, err := os.ReadFile(w.path("commands"))
	w.must(err)
	w.wantCompiled("base.c kernel.c plain.c registry.c")
	for command := range strings.Lines(string(commands)) {
		if strings.Contains(command, "-mtune=sapphirerapids") != strings.Contains(command, "kernel.c") {
			t.Errorf("wrongly tuned: %s", command)
		}
	}
}

func TestShardsFromOtherFoldersMergeIntoTheSameBytes(t *testing.T) {
	w := newWorkshop(t)
	w.build("linux-x64/rpc/x64", "linux-x64/cpu/haswell", "--out", "whole").Want(t, 0)
	w.env = append(w.env, "GGMLPACK_CACHE="+w.path("another cache, é 字"))
	w.must(os.Rename(w.path("source"), w.path("moved source é")))
	for shard, cell := range map[string]string{"a": "linux-x64/cpu/x64", "b": "linux-x64/cpu/haswell", "c": "linux-x64/rpc/x64"} {
		w.build(cell, "--source", "moved source é", "--out", shard).Want(t, 0)
	}
	w.must(w.command("merge", "merged", "a", "b", "c").Run())
	w.wantSameRelease("whole", "merged")
}

func TestVerifyFindsAnIrreproducibleBuild(t *testing.T) {
	w := newWorkshop(t)
	w.edit("cc", "exec gcc", "exec gcc -DPROCESS=$$")
	w.write("source/src/ggml-cpu/kernel.c", "int process = PROCESS;\n")
	w.build("linux-x64/cpu/x64").Want(t, 0)
	w.build("linux-x64/cpu/x64", "--verify").Want(t, 1, "not reproducible", "libggml-cpu-x64.so")
}

func TestDamageInTheCacheOrTheReleaseIsMended(t *testing.T) {
	w := newWorkshop(t)
	w.build("linux-x64/cpu/x64", "--out", "good").Want(t, 0)
	w.build("linux-x64/cpu/x64").Want(t, 0)
	for _, pattern := range []string{"cache/parts/*/libggml-cpu-x64.so", "cache/parts/*/part-linux-x64-core-*", "dist/part-linux-x64-dev-*"} {
		paths, _ := filepath.Glob(w.path(pattern))
		if len(paths) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		// A part's symbols have an archive of the same name.
		for _, path := range paths {
			w.must(os.Truncate(path, 100))
		}
	}
	w.wantStatuses(0, "core=cached cpu/x64=built", "linux-x64/cpu/x64")
	w.wantSameRelease("good", "dist")
}

func TestModulesFollowTheCoresName(t *testing.T) {
	w := newWorkshop(t)
	for _, prefix := range []string{"acme", "zeta"} {
		w.write("ggmlpack.yaml", "library-prefix: "+prefix)
		w.wantStatuses(0, "core=built cpu/x64=built rpc=built", "linux-x64/rpc/x64", "--out", prefix)
	}
}

func TestWhatTheMachineAddsToTheCommandsIsInTheKey(t *testing.T) {
	w := newWorkshop(t)
	w.write("ggmlpack.yaml", "cmake: {CMAKE_TOOLCHAIN_FILE: '"+w.path("own.cmake")+"'}")
	w.write("own.cmake", "")
	w.build("linux-x64/cpu/x64").Want(t, 0)
	w.write("own.cmake", "add_compile_options(-O1)")
	w.wantStatuses(0, "core=planned cpu/x64=planned", "linux-x64/cpu/x64", "--dry-run")
	w.write("own.cmake", "")
	w.wantStatuses(0, "core=cached cpu/x64=cached", "linux-x64/cpu/x64", "--dry-run")
	w.env = append(w.env, "NVCC_APPEND_FLAGS=-G")
	w.wantStatuses(0, "core=planned cpu/x64=planned", "linux-x64/cpu/x64", "--dry-run")
}
