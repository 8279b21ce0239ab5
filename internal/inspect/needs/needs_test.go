package needs_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestOf(t *testing.T) {
	dir := t.TempDir()
	linux := testlibs.Linux
	in := func(name string) string { return filepath.Join(dir, name) }
	script := testlibs.Write(t, in("versions"),
		[]byte("GLIBCXX_3.4.9 { a; }; GLIBCXX_3.4.29 { b; }; CXXABI_1.3.15 { c; }; CXXABI_TM_1 { d; };"))
	stdcxx := linux.Library(t, in("libstdc++.so.6"), "int a, b, c, d;", "-nostdlib", "-Wl,--version-script="+script)
	module := linux.Library(
		t,
		in("libggml-cuda.so"),
		"extern int a, b, c, d; int arc4random(); int f(void) { return a + b + c + d + arc4random(); }"+
			testlibs.Embed(linux, ".nv_fatbin",
				testlibs.Fatbin("sm_86", "compute_75")),
		stdcxx,
		linux.Library(t, in("libcuda.so.1"), ""),
	)
	vendor := linux.Library(t, in("libcublas.so.13"),
		testlibs.Embed(linux, ".nv_fatbin", testlibs.Fatbin("sm_100")), "-nostdlib")
	plugIn := linux.Library(t, in("libur_adapter_opencl.so.0"), "", "-nostdlib",
		linux.Library(t, in("libOpenCL.so.1"), ""))
	const note = `__asm__(".section .note.android.ident,\"a\",@note\n.balign 4\n.long 8,4,1\n.asciz \"Android\"\n.long 29");`

	for _, c := range []struct {
		platform matrix.Platform
		paths    []string
		want     string
	}{
		{matrix.LinuxX64, []string{module, script}, "[{cxxabi 1.3.15 [] []} {glibc 2.36 [] []} {gpu-targets  [] [{sm_86 } {compute_75 12.8}]} {host-libraries  [libcuda.so.1 libstdc++.so.6] []} {libstdc++ 3.4.29 [] []}]"},
		{matrix.LinuxX64, []string{module, stdcxx, vendor, plugIn}, "[{glibc 2.36 [] []} {gpu-targets  [] [{sm_86 } {compute_75 12.8}]} {host-libraries  [libcuda.so.1] []}]"},
		{matrix.LinuxMuslX64, []string{testlibs.Musl.Library(t, in("libmusl.so"), "")}, "[{musl  [] []}]"},
		{matrix.OSXArm64, []string{testlibs.Mac.Library(t, in("liba.dylib"), "")}, "[{macos 12.0 [] []}]"},
		{matrix.AndroidArm64, []string{testlibs.LinuxArm.Library(t, in("libandroid_a.so"), note)}, "[{android-api 29 [] []}]"},
	} {
		if got, err := needs.Of(c.platform, c.paths); err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s %q:\n got %v, %v\nwant %s", c.platform, c.paths, got, err, c.want)
		}
	}
	_, err := needs.Of(matrix.LinuxArm64, []string{module})
	testkit.WantError(t, err, "built for amd64")
}
