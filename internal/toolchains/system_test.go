//go:build unix

package toolchains

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// standIns writes shell scripts that stand for another system's tools.
func standIns(t *testing.T, dir string, scripts map[string]string) string {
	t.Helper()
	for name, script := range scripts {
		testkit.Write(t, dir, map[string]string{name: "#!/bin/sh\n" + script + "\n"})
		if err := os.Chmod(filepath.Join(dir, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func withTools(t *testing.T, scripts map[string]string) {
	t.Helper()
	dir := standIns(t, t.TempDir(), map[string]string{"cmake": "echo cmake version 3.30.1", "ninja": "echo 1.12.0"})
	t.Setenv("PATH", standIns(t, dir, scripts)+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestMSVCIsFoundThroughVswhere(t *testing.T) {
	testkit.Slow(t)
	studio := filepath.Join(t.TempDir(), "Visual Studio é")
	set, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(
		"Path=" + studio + "/bin;other\r\nINCLUDE=a;b\r\nVCToolsVersion=14.44.1\r\nVCToolsRedistDir=" + studio + "/Redist/\r\n",
	)
	testkit.Write(t, studio, map[string]string{
		"bin/cl.exe": "", "VC/Auxiliary/Build/set": set,
		"Redist/x64/Microsoft.VC143.CRT/vcruntime140.dll":                             "",
		"Redist/x64/Microsoft.VC143.OpenMP/vcomp140.dll":                              "",
		"Redist/debug_nonredist/x64/Microsoft.VC143.OpenMP.LLVM/libomp140.x86_64.dll": "",
	})
	t.Setenv("ProgramFiles(x86)", standIns(t, t.TempDir(), map[string]string{
		"Microsoft Visual Studio/Installer/vswhere.exe": `case "$*" in *VC.Tools.x86.x64*) printf '%s\r\n' '` + studio + `';; esac`,
	}))
	withTools(t, map[string]string{"cmd": `[ "$3 $4" = '.\vcvarsall.bat amd64' ] && cat set`})
	c, err := System(t.Context(), matrix.WinX64, matrix.WinX64)
	if err != nil {
		t.Fatal(err)
	}
	if c.ABI != ABIMSVC || c.CXX[0] != studio+"/bin/cl.exe" || c.Env["INCLUDE"] != "a;b" ||
		!strings.Contains(c.CXXFlags, "/EHsc") ||
		c.Lacks("zen4") == nil ||
		c.Lacks("haswell") != nil {
		t.Errorf("%+v", c)
	}
	for name, shipped := range map[string]bool{"VCRUNTIME140.dll": true, "VCOMP140.DLL": true, "libomp140.x86_64.dll": false} {
		if runtime, ok := RuntimeOf(name); (ok && c.FindLibrary(t.Context(), runtime.File) != "") != shipped {
			t.Errorf("%s: want shipped %v", name, shipped)
		}
	}
	_, err = System(t.Context(), matrix.WinArm64, matrix.WinX64)
	testkit.WantError(t, err, "install its Build Tools", "VC.Tools.ARM64")
}

func TestXcodeBuildsTheOtherArchitecture(t *testing.T) {
	withTools(t, map[string]string{"cc": "echo Apple clang version 17.0.0", "c++": "echo Apple clang version 17.0.0"})
	t.Setenv("CC", "")
	t.Setenv("CXX", "")
	c, err := System(t.Context(), matrix.OSXX64, matrix.OSXArm64)
	if err != nil || c.ABI != ABIApple || c.Options["CMAKE_OSX_ARCHITECTURES"] != "x86_64" ||
		!strings.Contains(c.LinkFlags, "-adhoc_codesign") {
		t.Errorf("%+v (%v)", c, err)
	}
}

func TestTheNDKAlignsFor16KBPages(t *testing.T) {
	withTools(t, nil)
	ndk := t.TempDir()
	t.Setenv("ANDROID_NDK_HOME", ndk)
	_, err := System(t.Context(), matrix.AndroidArm64, matrix.LinuxX64)
	testkit.WantError(t, err, "is not an Android NDK")
	testkit.Write(t, ndk, map[string]string{
		"source.properties": "Pkg.Desc = Android NDK\nPkg.Revision = 27.2.1\n",
		"toolchains/llvm/prebuilt/linux-x86_64/sysroot/usr/lib/aarch64-linux-android/libc++_shared.so": "",
	})
	c, err := System(t.Context(), matrix.AndroidArm64, matrix.LinuxX64)
	if err != nil || c.Options["ANDROID_ABI"] != "arm64-v8a" || !strings.Contains(c.LinkFlags, "max-page-size=16384") ||
		c.FindLibrary(t.Context(), "libc++_shared.so") == "" {
		t.Errorf("%+v (%v)", c, err)
	}
}

func TestCCChoosesBothCompilersAndAnOldCMakeIsNamed(t *testing.T) {
	withTools(t, map[string]string{"clang-19": "echo clang version 19.1.7", "clang++-19": "echo clang version 19.1.7"})
	t.Setenv("CC", "clang-19")
	t.Setenv("CXX", "")
	c, err := System(t.Context(), matrix.LinuxX64, matrix.LinuxX64)
	if err != nil || filepath.Base(c.CXX[0]) != "clang++-19" || c.Components[0].Version != "19.1.7" {
		t.Errorf("%+v (%v)", c, err)
	}
	withTools(t, map[string]string{"cmake": "echo cmake version 3.16.3"})
	_, err = System(t.Context(), matrix.LinuxX64, matrix.LinuxX64)
	testkit.WantError(t, err, "CMake 3.16.3; install 3.19")
}

func TestAnSDKVariableIsNeverSecondGuessed(t *testing.T) {
	usual := testkit.Write(t, t.TempDir(), map[string]string{"1.0/bin/tool": "old", "2.0/bin/tool": "new"})
	want := recipes.SDK{
		Name:     "the SDK",
		Variable: "SOME_SDK",
		Folders:  []string{usual + "/*"},
		Markers:  [][]string{{"bin/tool"}},
	}
	newest, err := SystemSDK(want)
	if err != nil || newest.Dirs[0] != filepath.Join(usual, "2.0") {
		t.Fatalf("%+v (%v)", newest, err)
	}
	t.Setenv("SOME_SDK", filepath.Join(usual, "1.0"))
	if named, err := SystemSDK(want); err != nil || named.Identity == newest.Identity {
		t.Errorf("%+v (%v)", named, err)
	}
	t.Setenv("SOME_SDK", usual)
	_, err = SystemSDK(want)
	testkit.WantError(t, err, "SOME_SDK is "+usual, "no bin/tool")
}
