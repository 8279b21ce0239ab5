package shim_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/native/shim"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// These need no headers and no start-up files, so that a target's C library alone serves to build them.
const (
	libggml = `
int puts(const char *);
void ggml_backend_load(const char *path) { puts(path); }
void ggml_backend_load_all(void) { puts("searched"); }
void ggml_backend_load_all_from_path(const char *dir) { puts("searched"); }
void ggml_backend_dev_count(void) { puts("counted"); }`
	program = `
void ggml_backend_load_all(void), ggml_backend_load_all_from_path(const char *), ggml_backend_dev_count(void), exit(int);
#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void) { ggml_backend_load_all(); ggml_backend_dev_count(); ggml_backend_load_all_from_path("."); exit(0); }`
)

func TestELFLoadsTheModulesInPlaceOfTheSearch(t *testing.T) {
	for _, target := range []struct{ arch, cpu, libc, interpreter string }{
		{"amd64", "x86_64", "/lib/x86_64-linux-gnu/libc.so.6", "/lib64/ld-linux-x86-64.so.2"},
		{"amd64", "x86_64", "/usr/lib/x86_64-linux-musl/libc.so", "/lib/ld-musl-x86_64.so.1"},
		{"arm64", "aarch64", "/usr/aarch64-linux-gnu/lib/libc.so.6", "/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1"},
		{"riscv64", "riscv64", "/usr/riscv64-linux-gnu/lib/libc.so.6", "/usr/riscv64-linux-gnu/lib/ld-linux-riscv64-lp64d.so.1"},
	} {
		t.Run(filepath.Base(target.interpreter), func(t *testing.T) {
			testkit.Need(t, "ld.lld")
			if _, err := os.Stat(target.libc); err != nil {
				testkit.Lacks(t, target.libc)
			}
			flags := []string{
				"--target=" + target.cpu + "-linux-gnu",
				"-fuse-ld=lld",
				"-nostdlib",
				"-fPIC",
				"-mno-relax",
				"-w",
				"-Wl,--allow-shlib-undefined",
				target.libc,
			}
			core := testkit.Compile(
				t,
				"clang",
				filepath.Join(t.TempDir(), "my ä", "libggml.so.1"),
				libggml,
				append(flags, "-shared", "-Wl,-soname,libggml.so.1")...)
			app := testkit.Compile(
				t,
				"clang",
				filepath.Join(t.TempDir(), "app"),
				program,
				append(flags, core, "-Wl,--dynamic-linker="+target.interpreter)...)
			dir := testkit.Write(t, t.TempDir(),
				map[string]string{"libggml.so.1": string(shim.ELF(target.arch, core, []string{"/a/gpu.so", "/b/cpu.so"}))})
			qemu := testkit.Need(t, "qemu-"+target.cpu)
			testkit.Exec(t,
				exec.CommandContext(t.Context(), qemu, "-E", "LD_LIBRARY_PATH="+dir+":"+filepath.Dir(target.libc), app)).
				Want(t, 0,
					"/a/gpu.so\n/b/cpu.so\ncounted\n/a/gpu.so\n/b/cpu.so\n")
		})
	}
}
