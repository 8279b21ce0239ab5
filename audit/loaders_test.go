package audit_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

const probe = `#include <dlfcn.h>
#include <stdio.h>
int main(int n, char **paths) {
	for (int i = 1; i < n; i++) if (!dlopen(paths[i], RTLD_NOW)) return puts(dlerror()), 1;
	return 0;
}`

// TestVerdictsAgreeWithRealLoaders builds top -> mid -> leaf in several ways, and asks both the audit and
// the loader itself.
func TestVerdictsAgreeWithRealLoaders(t *testing.T) {
	const runpath, rpath = "-Wl,--enable-new-dtags,-rpath,", "-Wl,--disable-new-dtags,-rpath,"
	on(t, []testlibs.Target{linux, testlibs.Musl}, func(t *testing.T, target testlibs.Target, dir string) {
		loader := testkit.Compile(t, map[bool]string{false: "gcc", true: "musl-gcc"}[target.Platform.Musl()],
			join(dir, "probe"), probe)
		verdicts := map[bool]int{}
		for name, c := range map[string]struct {
			top, mid  string
			listsLeaf bool
		}{
			"no search path":               {top: "-g0", mid: "-g0"},
			"RUNPATH on each":              {top: runpath + "$ORIGIN/lib", mid: runpath + "$ORIGIN"},
			"RUNPATH on the top only":      {top: runpath + "$ORIGIN/lib", mid: "-g0"},
			"RPATH on the top only":        {top: rpath + "$ORIGIN/lib", mid: "-g0"},
			"RUNPATH hides the top's path": {top: rpath + "$ORIGIN/lib", mid: runpath + "$ORIGIN/none"},
			"the top lists the closure":    {top: runpath + "${ORIGIN}/lib", mid: "-g0", listsLeaf: true},
		} {
			bundle := join(dir, name)
			leaf := target.Bare(t, join(bundle, "lib", "libleaf.so.1"), provider)
			flags := []string{c.top, target.Bare(t, join(bundle, "lib", "libmid.so.1"), user, c.mid, leaf)}
			if c.listsLeaf {
				flags = append(flags, leaf)
			}
			top := target.Bare(t, join(bundle, "libtop.so"), topUser, flags...)
			result := testkit.Exec(t, exec.CommandContext(t.Context(), loader, top))
			report := run(t, bundle)
			verdicts[result.Status == 0]++
			if (result.Status == 0) != (report.Err() == nil) {
				t.Errorf("%s: the loader says %q, and the audit:\n%s", name, result.Stdout, text(report))
			}
		}
		if len(verdicts) != 2 {
			t.Errorf("the loader gave only one kind of verdict: %v", verdicts)
		}
	})
}

func TestAModuleInASubFolderIsLoadedAfterTheCore(t *testing.T) {
	on(t, everyFormat, func(t *testing.T, target testlibs.Target, dir string) {
		prefix := either(target, "acme-", "")
		base := target.Library(t, join(dir, target.Name(prefix+"ggml-base")), provider)
		target.Library(t, join(dir, target.Name(prefix+"ggml")), user, base)
		target.Library(t, join(dir, "cuda13", target.Name("ggml-cuda")), module, base)
		clean(t, dir)
		// Anything else in that folder has no such help.
		target.Library(t, join(dir, "cuda13", target.Name("other")), user, base)
		if report := run(t, dir); len(report.Findings) != 1 || report.Findings[0].File != "cuda13/"+target.Name("other") {
			t.Fatal(text(report))
		}
	})
}

func TestALibraryOpenedAtRunTimeDoesNotInheritRPATH(t *testing.T) {
	t.Parallel()
	dir := licensed(t, t.TempDir())
	llvm := linux.Bare(t, join(dir, "libLLVM.so.21"), provider)
	linux.Bare(t, join(dir, "libamd_comgr.so.3"), user, llvm)
	hip := linux.Bare(t, join(dir, "libamdhip64.so.7"), provider)
	linux.Library(t, join(dir, "libggml-hip.so"), module, hip, llvm, "-Wl,--disable-new-dtags")
	clean(t, dir)
	want(t, without(t, dir, "libamd_comgr.so.3"), "error missing-runtime-file libamd_comgr.so.3")
	linux.Library(t, join(dir, "libggml-hip.so"), module, hip, "-Wl,--disable-new-dtags")
	want(t, run(t, dir), "error missing-library libLLVM.so.21")
}

func TestSymbolsOfTheHostAreTrusted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dep := linux.Library(t, join(dir, "libdep.so"), provider)
	linux.Library(
		t,
		join(dir, "libuser.so"),
		user+"void fflush(), tanhf(), PyErr_Clear(), cuInit(); void f(void) { fflush(); tanhf(); PyErr_Clear(); cuInit(); }",
		"-nostdlib",
		"-fno-builtin",
		dep,
	)
	clean(t, dir)
}

// definition writes a module-definition file, and returns its path.
func definition(t *testing.T, text string) string {
	return testlibs.Write(t, join(t.TempDir(), "exports.def"), []byte(text))
}

func importLibrary(t *testing.T, flag, text string) string {
	def := definition(t, text)
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, "x86_64-w64-mingw32-dlltool"), "-d", def, flag, def+".a")
	cmd.Dir = filepath.Dir(def)
	testkit.Exec(t, cmd).Want(t, 0)
	return def + ".a"
}

func TestWindowsIgnoresCaseAndHasAPISets(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	windows.Library(t, join(dir, "Dep.DLL"), provider)
	windows.Library(
		t,
		join(dir, "user.dll"),
		user+"int other(void); int f(void) { return other(); }",
		importLibrary(t, "-l",
			"LIBRARY DEP.dll\nEXPORTS\nwork"),
		importLibrary(t, "-l", "LIBRARY api-ms-win-core-synch-l1-2-0.dll\nEXPORTS\nother"),
	)
	clean(t, dir)
}

func TestWindowsOrdinals(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	windows.Library(t, join(dir, "dep.dll"), provider, definition(t, "EXPORTS\nwork @7 NONAME"))
	windows.Library(t, join(dir, "user.dll"), user, importLibrary(t, "-l", "LIBRARY dep.dll\nEXPORTS\nwork @7 NONAME"))
	clean(t, dir)
	windows.Library(t, join(dir, "dep.dll"), provider, definition(t, "EXPORTS\nwork @8 NONAME"))
	want(t, run(t, dir), "error missing-symbol #7")
}

func TestWindowsForwardedExports(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	windows.Library(t, join(dir, "real.dll"), provider)
	windows.Library(t, join(dir, "front.dll"), "", definition(t, "EXPORTS\nwork = real.work"))
	windows.Library(t, join(dir, "user.dll"), user, importLibrary(t, "-l", "LIBRARY front.dll\nEXPORTS\nwork"))
	clean(t, dir)
	says(t, want(t, without(t, dir, "real.dll"), "error missing-library real.dll"), "user.dll -> front.dll -> real.dll")
	windows.Library(t, join(dir, "real.dll"), "int older(void) { return 0; }")
	want(t, run(t, dir), "error missing-symbol work")
	windows.Library(t, join(dir, "real.dll"), "", definition(t, "EXPORTS\nwork = front.work"))
	want(t, run(t, dir), "error missing-symbol work")
}

func TestWindowsDelayedImports(t *testing.T) {
	t.Parallel()
	for _, linker := range []string{"GNU ld", "lld"} {
		dir := t.TempDir()
		if linker == "lld" {
			dep := testlibs.WindowsArm.Library(t, join(dir, "dep.dll"), provider, "-Wl,--out-implib,"+join(dir, "dep.a"))
			testlibs.WindowsArm.Library(t, join(dir, "user.dll"), user+"void __delayLoadHelper2(void) {}",
				join(dir, "dep.a"), "-Wl,--delayload="+filepath.Base(dep))
		} else {
			windows.Library(t, join(dir, "dep.dll"), provider)
			windows.Library(t, join(dir, "user.dll"), user, importLibrary(t, "-y", "LIBRARY dep.dll\nEXPORTS\nwork"))
		}
		clean(t, dir)
		says(t, want(t, without(t, dir, "dep.dll"), "error missing-library dep.dll"), "delay-loaded")
	}
}

func TestMacOSSearchRules(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	leaf := mac.Bare(t, join(dir, "lib", "libleaf.dylib"), provider)
	mid := mac.Bare(t, join(dir, "lib", "libmid.dylib"), "int other;", "-Wl,-reexport_library,"+leaf,
		"-Wl,-rpath,@loader_path/")
	// This one has no search path of its own, and inherits its importer's.
	heir := mac.Bare(t, join(dir, "lib", "libheir.dylib"), "int heir;",
		mac.Bare(t, join(dir, "lib", "libfar.dylib"), "int far;"))
	optional := mac.Bare(t, join(t.TempDir(), "liboptional.dylib"), "int spare;")
	system := mac.Bare(t, join(t.TempDir(), "Metal"), "int metal;",
		"-Wl,-install_name,/System/Library/Frameworks/Metal.framework/Metal")
	beside := mac.Bare(t, join(dir, "libbeside.dylib"), "int beside;", "-Wl,-install_name,@loader_path/libbeside.dylib")
	mac.Bare(t, join(dir, "libtop.dylib"), user, mid, heir, system, beside, "-Wl,-weak_library,"+optional,
		"-Wl,-rpath,@loader_path/lib")
	clean(t, dir)
	want(t, without(t, dir, "libbeside.dylib"), "error missing-library @loader_path/libbeside.dylib")
	want(t, without(t, dir, "lib/libleaf.dylib"), "error missing-library @rpath/libleaf.dylib")

	brewed := mac.Bare(t, join(dir, "libomp.dylib"), provider, "-Wl,-install_name,/opt/homebrew/lib/libomp.dylib")
	mac.Library(t, join(dir, "libuser.dylib"), user, brewed)
	testkit.Write(t, dir, map[string]string{"LICENSE": "LLVM"})
	says(t, want(t, run(t, dir), "error missing-library /opt/homebrew/lib/libomp.dylib"), "names a path")
}

func TestEachSliceOfAFatFileIsJudged(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	thin := map[string][]string{}
	for _, target := range []testlibs.Target{mac, testlibs.MacIntel} {
		work := t.TempDir()
		dep := target.Library(t, join(work, "libdep.dylib"), provider)
		thin["libdep.dylib"], thin["libuser.dylib"] = append(thin["libdep.dylib"], dep), append(thin["libuser.dylib"],
			target.Library(t, join(work, "libuser.dylib"), user, dep))
	}
	for name, slices := range thin {
		testlibs.Write(t, join(dir, name), testlibs.Fat(t, slices...))
	}
	if report := clean(
		t,
		dir,
	); !slices.EqualFunc(
		report.Groups,
		[]string{"osx-arm64", "osx-x64"},
		func(g audit.Group, platform string) bool {
			return g.Platform == platform
		},
	) {
		t.Fatalf("groups: %v", report.Groups)
	}
	testlibs.Copy(t, join(dir, "libdep.dylib"), thin["libdep.dylib"][0])
	want(t, run(t, dir), "error missing-library @rpath/libdep.dylib")
}

func TestThisMachineHidesNothing(t *testing.T) {
	dir := t.TempDir()
	sdk := t.TempDir()
	lib := linux.Library(t, join(dir, "libuser.so"), user, linux.Library(t, join(sdk, "libdep.so"), provider),
		"-Wl,-rpath,"+sdk)
	t.Setenv("LD_LIBRARY_PATH", sdk)
	for _, path := range []string{dir, lib} {
		want(t, run(t, path), "error missing-library libdep.so", "error search-path "+sdk)
	}
	must(t, os.Symlink(join(sdk, "libdep.so"), join(dir, "libdep.so")))
	if report := run(t, dir); !strings.Contains(text(report), "outside the bundle") || len(report.Findings) != 3 {
		t.Fatal(text(report))
	}
}
