package audit_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// zipped packs a folder, with more files, under a name.
func zipped(t *testing.T, name, dir string, more map[string]string) string {
	entries := testlibs.Entries(t, dir, "")
	for path, text := range more {
		entries = append(entries, testlibs.Entry{Name: path, Data: []byte(text)})
	}
	return testlibs.Write(t, join(t.TempDir(), name), testlibs.Zip(t, entries...))
}

func wheel(t *testing.T, dir, platform, metadata string) string {
	return zipped(t, "demo-1-py3-none-"+platform+".whl", dir, map[string]string{
		"demo-1.dist-info/WHEEL":    "Tag: py3-none-" + platform + "\r\n",
		"demo-1.dist-info/METADATA": "Name: demo\r\n" + metadata,
	})
}

// importing returns a folder with one library at a path, which imports an absent one.
func importing(t *testing.T, target testlibs.Target, path, absent string) string {
	dir := t.TempDir()
	target.Library(t, join(dir, path), user, target.Library(t, join(t.TempDir(), absent), provider))
	return dir
}

const needsGlibc225 = "int getentropy(void *, long); int seed(void *p) { return getentropy(p, 8); }"

func TestAWheelIsHeldToItsTag(t *testing.T) {
	t.Parallel()
	old := t.TempDir()
	recent := t.TempDir()
	apple := t.TempDir()
	linux.Library(t, join(old, "demo/liba.so"), needsGlibc225)
	linux.Library(t, join(recent, "demo/liba.so"), newGlibc)
	mac.Library(t, join(apple, "demo/liba.dylib"), provider, "-Wl,-platform_version,macos,14.0,14.0")

	clean(t, wheel(t, recent, "manylinux_2_39_x86_64", ""))
	clean(t, wheel(t, apple, "macosx_14_0_arm64", ""))
	says(
		t,
		want(t, run(t, wheel(t, old, "manylinux2014_x86_64.manylinux_2_28_x86_64", "")), "error glibc-floor GLIBC_2.25"),
		"the wheel's tag promises 2.17",
	)
	want(t, run(t, wheel(t, old, "manylinux_2_28_x86_64", ""), audit.Baseline("rhel-7")), "error glibc-floor GLIBC_2.25")
	want(t, run(t, wheel(t, apple, "macosx_13_0_arm64", "")), "error macos-floor 14.0")
	want(t, run(t, wheel(t, old, "manylinux_2_28_aarch64", "")), "error mixed-architecture amd64")
	want(t, run(t, wheel(t, old, "win_amd64", "")), "error mixed-architecture amd64")
	want(t, run(t, wheel(t, old, "musllinux_1_2_x86_64", "")), "error mixed-libc glibc")
	want(t, run(t, wheel(t, apple, "macosx_14_0_universal2", "")), "warning mixed-architecture arm64")

	// pip goes by the file's name, which people change by hand.
	want(
		t,
		run(
			t,
			testlibs.Copy(t, join(t.TempDir(), "demo-1-py3-none-manylinux1_x86_64.whl"),
				wheel(t, old, "manylinux_2_28_x86_64", "")),
		),
		"error glibc-floor GLIBC_2.25",
	)
	// No Mac with Apple silicon is older than macOS 11.
	mac.Library(t, join(apple, "demo/liba.dylib"), provider, "-Wl,-platform_version,macos,11.0,14.0")
	clean(t, wheel(t, apple, "macosx_10_9_arm64", ""))
}

func TestWhatAnInterpreterBringsIsNotMissing(t *testing.T) {
	t.Parallel()
	vc := importing(t, windows, "demo/a.dll", "VCRUNTIME140.dll")
	cxx := importing(t, windows, "demo/a.dll", "msvcp140.dll")
	want(t, run(t, vc), "error missing-library VCRUNTIME140.dll")
	clean(t, wheel(t, vc, "win_amd64", ""))
	clean(t, importing(t, windows, "a.pyd", "vcruntime140_1.dll"))
	want(t, run(t, wheel(t, cxx, "win_amd64", "")), "error missing-library msvcp140.dll")
	clean(t, zipped(t, "a.jar", cxx, map[string]string{"META-INF/MANIFEST.MF": ""}))
	clean(t, wheel(t, importing(t, linux, "a.so", "libz.so.1"), "manylinux_2_28_x86_64", ""))
	cxx = testlibs.Musl.Library(t, join(t.TempDir(), "libstdc++.so.6"), provider)
	addon := testlibs.Musl.Library(t, join(t.TempDir(), "a.node"), calling("_ZSt9terminatev"), cxx)
	clean(t, addon)
	want(t, run(t, testlibs.Copy(t, join(t.TempDir(), "liba.so"), addon)), "error missing-library libstdc++.so.6")
}

func TestAPackagesOwnCodeMayLoadALibraryFirst(t *testing.T) {
	t.Parallel()
	dir := importing(t, windows, "demo/ext/a.pyd", "dep.dll")
	dep := windows.Library(t, join(dir, "demo/.libs/dep.dll"), provider)
	clean(t, wheel(t, dir, "win_amd64", ""))
	must(t, os.Rename(dep, join(dir, "demo/dep.dll")))
	want(t, run(t, wheel(t, dir, "win_amd64", "")), "warning missing-library dep.dll")
	want(t, run(t, dir), "error missing-library dep.dll")
}

func TestDeclaredDependenciesProvideLibraries(t *testing.T) {
	t.Parallel()
	const tag = "manylinux_2_28_x86_64"
	dir := importing(t, linux, "lib/liba.so", "libcublasLt.so.13")
	conda := func(depends string) string {
		return zipped(
			t,
			"a.zip",
			dir,
			map[string]string{
				"info/index.json": `{"subdir": "linux-64", "depends": ["__glibc >=2.17,<3.0.a0"` + depends + `]}`,
			},
		)
	}
	const missing = "missing-library libcublasLt.so.13"
	for _, path := range []string{
		wheel(t, dir, tag, "Requires-Dist: nvidia-cublas>=13; sys_platform == 'linux'\r\n"), conda(`, "libcublas >=13"`),
		zipped(t, "a.tgz", dir, map[string]string{"package.json": `{"name": "a", "optionalDependencies": {"@demo/libcublas-linux": "1"}}`}),
		deb(t, dir, "Architecture: amd64\nDepends: libc6 (>= 2.17),\n other | libcublas13"), rpm(t, dir, "Requires: libcublasLt.so.13()(64bit)"),
	} {
		says(t, clean(t, path), "not checked, as the package's dependencies should provide them: libcublasLt.so.13")
	}
	want(
		t,
		run(t, wheel(t, dir, tag, "Requires-Dist: numpy\r\nRequires-Dist: nvidia-cublas; extra == 'gpu'\r\n")),
		"error "+missing,
	)
	want(t, run(t, conda("")), "error "+missing)
	want(t, run(t, conda(`, "zlib"`)), "warning "+missing)
	want(t, run(t, conda(`, "zlib"`), audit.With(linux.Library(t, join(t.TempDir(), "libz.so.1"), provider))),
		"error "+missing)
}

func TestALinuxPackageIsJudgedWhereItIsInstalled(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	public := linux.Library(t, join(dir, "usr/lib/x86_64-linux-gnu/libdep.so.1"), provider+needsGlibc225)
	private := linux.Bare(t, join(dir, "usr/lib/demo/libuser.so"), user, public)
	linux.Bare(t, join(dir, "usr/share/demo/top.so"), topUser, private, "-Wl,-rpath,/usr/lib/demo")
	must(t, os.Symlink("/usr/lib/x86_64-linux-gnu/libdep.so.1", join(dir, "usr/lib/libdep.so")))
	packed := deb(t, dir, "Architecture: amd64\nDepends: libc6 (>= 2.25)")
	clean(t, packed)
	clean(t, filepath.Dir(packed))
	clean(t, rpm(t, dir, ""))
	want(t, run(t, deb(t, dir, "Architecture: amd64\nDepends: libc6 (>= 2.17)")), "error glibc-floor GLIBC_2.25")
	want(t, run(t, rpm(t, dir, "Requires: libc.so.6(GLIBC_2.14)(64bit)")), "error glibc-floor GLIBC_2.25")
	want(t, run(t, deb(t, dir, "Architecture: arm64")), "warning mixed-architecture amd64")
}

func TestNamesStateAnArchitecture(t *testing.T) {
	t.Parallel()
	lib := linux.Library(t, join(t.TempDir(), "liba.so"), provider)
	for folder, right := range map[string]bool{
		"linux-x86-64": true, "Linux/x86_64": true, "amd64": true, "linux-x64+arm64": true, "arm64/host/x64": true, "pharma/arm": true,
		"linux-aarch64": false, "jni/arm64-v8a": false, "linux-x86": false, "linux_aarch_64": false, "prebuilds/linux-ia32": false,
	} {
		dir := t.TempDir()
		testlibs.Copy(t, join(dir, folder, "liba.so"), lib)
		if report := run(t, dir); (report.Err() == nil) != right {
			t.Errorf("%s: %s", folder, text(report))
		}
	}
	both := t.TempDir()
	testlibs.Copy(t, join(both, "linux-x64/a.node"), lib)
	testlibs.Musl.Library(t, join(both, "linux-x64/a.musl.node"), provider)
	clean(t, both)
	clean(t, zipped(t, "app-1.0-linux-x86_64.zip", filepath.Dir(lib), nil))
	want(t, run(t, zipped(t, "app-1.0-linux-arm64.zip", filepath.Dir(lib), nil)), "error mixed-architecture amd64")
	want(
		t,
		run(t, zipped(t, "a.tgz", filepath.Dir(lib), map[string]string{"package.json": `{"name": "a", "cpu": ["arm64"]}`})),
		"error mixed-architecture amd64",
	)
}

func TestAnAndroidLibraryIsHeldToItsManifest(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	arm := testlibs.LinuxArm
	dep := arm.Bare(t, join(dir, "jni/arm64-v8a/libdep.so"), androidNote+provider)
	arm.Bare(t, join(dir, "prefab/libs/android.arm64-v8a/libuser.so"), androidNote+user, dep)
	aar := func(level string) string {
		return zipped(t, "a.aar", dir,
			map[string]string{"AndroidManifest.xml": `<uses-sdk android:minSdkVersion="` + level + `"/>`})
	}
	clean(t, aar("28"))
	want(t, run(t, aar("24")), "error android-floor 28")
	apk := importing(t, arm, "lib/arm64-v8a/liba.so", "libomp.so")
	want(
		t,
		run(t, zipped(t, "a.apk", apk, map[string]string{"AndroidManifest.xml": "\x03\x00", "META-INF/MANIFEST.MF": ""})),
		"error missing-library libomp.so",
	)
}

func TestWhatWentUncheckedIsSaid(t *testing.T) {
	t.Parallel()
	dir := importing(t, linux, "freebsd/liba.so", "libc.so.7")
	testkit.Write(t, dir,
		map[string]string{"aix/liba.so": "\x01\xf7\x00\x04", "libggml.a": "!<arch>\n", "setup.cab": "MSCF\x00"})
	_, err := audit.Path(t.Context(), dir)
	testkit.WantError(t, err, "nothing to audit", "built for FreeBSD")
	linux.Library(t, join(dir, "liba.so"), provider)
	says(t, clean(t, dir), "FreeBSD: freebsd/liba.so", "AIX: aix/liba.so", "library: libggml.a",
		"not read: setup.cab", "no ggml was found")
}
