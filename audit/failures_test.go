package audit_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// Each test here is a way in which shipped ggml bundles have failed. Each first audits a sound twin.

func TestAVendorLibraryIsLeftOut(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, dir string) {
		ltName := either(target, "libcublasLt.so.13", "cublasLt64_13.dll")
		lt := target.Library(t, join(licensed(t, dir), ltName), provider)
		blas := target.Library(t, join(dir, either(target, "libcublas.so.13", "cublas64_13.dll")), user, lt)
		driver := target.Library(t, join(t.TempDir(), either(target, "libcuda.so.1", "nvcuda.dll")),
			"int cuInit(void) { return 0; }")
		target.Library(t, join(dir, target.Name("ggml-cuda")),
			"int use(void), cuInit(void); int ggml_backend_init(void) { return use() + cuInit(); }", blas, driver)
		says(t, clean(t, dir), "the host's "+filepath.Base(driver))

		report := want(t, without(t, dir, ltName), "error missing-library "+ltName)
		says(t, report, target.Name("ggml-cuda")+" -> "+filepath.Base(blas)+" -> "+ltName, "part of cuBLAS",
			"nvidia-cublas")
		if report.Findings[0].File != filepath.Base(blas) {
			t.Errorf("the finding is on %s, not on the importer", report.Findings[0].File)
		}

		apart := testlibs.Copy(t, join(t.TempDir(), "runtime", "bin", ltName), lt)
		want(t, without(t, dir, ltName, audit.With(filepath.Dir(filepath.Dir(apart)))))
	})
}

func TestAFileOpenedAtRunTimeIsLeftOut(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, dir string) {
		loader := target.Library(t,
			join(licensed(t, dir), either(target, "libur_loader.so.0", "ur_win_proxy_loader.dll")), provider)
		sycl := target.Library(t, join(dir, either(target, "libsycl.so.8", "sycl8.dll")), user, loader)
		target.Library(t, join(dir, target.Name("ggml-sycl")), topUser, sycl)
		umf := target.Library(t, join(dir, either(target, "libumf.so.1", "umf.dll")), provider)
		adapter := func(name string) string {
			return either(target, "libur_adapter_"+name+".so.0", "ur_adapter_"+name+".dll")
		}
		for _, name := range []string{"level_zero", "level_zero_v2", "opencl"} {
			target.Library(t, join(dir, adapter(name)), user, umf)
		}
		if target.Platform.OS() == "windows" {
			target.Library(t, join(dir, "ur_loader.dll"), provider)
		}
		for name := range strings.FieldsSeq("native-bfloat16 fallback-bfloat16 fallback-cassert fallback-cmath fallback-cmath-fp64 fallback-complex " +
			"fallback-complex-fp64 fallback-cstring fallback-imf fallback-imf-bf16 fallback-imf-fp64") {
			testlibs.Write(t, join(dir, "libsycl-"+name+".spv"), []byte("\x03\x02\x23\x07"))
		}
		clean(t, dir)

		says(
			t,
			want(t, without(t, dir, adapter("level_zero")), "error missing-runtime-file "+adapter("level_zero")),
			"No device of requested type",
			target.Name("ggml-sycl")+" -> ",
		)
		want(t, without(t, dir, "libsycl-native-bfloat16.spv"), "error missing-runtime-file libsycl-native-bfloat16.spv")
		says(t, want(t, without(t, dir, filepath.Base(umf)), "error missing-library "+filepath.Base(umf)),
			filepath.Base(loader)+" -> "+adapter("level_zero"))

		// An older loader, which names the adapters that it knows, does without the newest.
		target.Library(t, loader, provider+`const char *names[] = {"`+adapter("level_zero")+`", "`+adapter("opencl")+`"};`)
		want(t, without(t, dir, adapter("level_zero_v2")))
	})
}

func TestOneAPI2024OnWindowsNeedsItsPlugInsAndTBB(t *testing.T) {
	t.Parallel()
	dir := licensed(t, t.TempDir())
	one := windows.Library(t, join(dir, "pi_win_proxy_loader.dll"), provider)
	for _, name := range []string{"pi_level_zero.dll", "pi_opencl.dll", "mkl_tbb_thread.2.dll", "tbb12.dll"} {
		testlibs.Copy(t, join(dir, name), one)
	}
	clean(t, dir)
	want(t, without(t, dir, "pi_level_zero.dll"), "error missing-runtime-file pi_level_zero.dll")
	want(t, without(t, dir, "tbb12.dll"), "error missing-runtime-file tbb12.dll")
}

func TestRocBLASLacksAGPUsFiles(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, dir string) {
		blas := target.Library(t, join(licensed(t, dir), either(target, "librocblas.so.4", "rocblas.dll")), provider)
		target.Library(t, join(dir, target.Name("ggml-hip")),
			module+testlibs.Embed(target, ".hip_fatbin", testlibs.OffloadBundle("gfx1030", "gfx1100")), blas)
		says(t, want(t, run(t, dir), "error missing-gpu-data rocblas/library"), "aborts")

		const kind = "TensileLibrary_Type_HH_Contraction_l_Alik_Bljk"
		files := map[string]string{"rocblas/library/" + kind + "_fallback.dat": "x"}
		for _, gfx := range []string{"gfx1030", "gfx1100"} {
			for _, name := range []string{"TensileLibrary_lazy_*.dat", "Kernels.so-000-*.hsaco", kind + "_*.dat", kind + "_*.co", kind + "_fallback_*.hsaco"} {
				files["rocblas/library/"+strings.Replace(name, "*", gfx, 1)] = "x"
			}
		}
		says(t, clean(t, testkit.Write(t, dir, files)), "a GPU for gfx1030 gfx1100")
		for _, name := range []string{"TensileLibrary_lazy_gfx1100.dat", "Kernels.so-000-gfx1100.hsaco", kind + "_gfx1100.co", kind + "_gfx1100.dat"} {
			says(t, want(t, without(t, dir, "rocblas/library/"+name), "error missing-gpu-data gfx1100"), name)
		}
		want(t, without(t, dir, "rocblas/library/"+kind+"_fallback.dat"), "error missing-gpu-data gfx1030",
			"error missing-gpu-data gfx1100")

		must(t, os.Mkdir(join(dir, "rocblas", "5.1.0"), 0o755),
			os.Rename(join(dir, "rocblas", "library"), join(dir, "rocblas", "5.1.0", "library")))
		clean(t, dir)
		target.Library(t, blas, provider+testlibs.Embed(target, ".hip_fatbin", testlibs.OffloadBundle("gfx1100")))
		want(t, run(t, dir), "error gpu-target gfx1030")
	})
}

func TestALibraryIsTooOld(t *testing.T) {
	on(
		t,
		append([]testlibs.Target{testlibs.Musl}, everyFormat...),
		func(t *testing.T, target testlibs.Target, dir string) {
			dep := target.Library(t, join(dir, target.Name("dep")), provider)
			target.Library(t, join(dir, target.Name("user")), user, dep)
			clean(t, dir)
			target.Library(t, dep, "int older(void) { return 0; }")
			name := map[bool]string{false: "work", true: "_work"}[target.Platform.OS() == "darwin"]
			says(t, want(t, run(t, dir), "error missing-symbol "+name), target.Name("dep")+" does not export")
		},
	)
}

func TestASymbolVersionIsMissing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	build := func(script string) string {
		path := testlibs.Write(t, join(t.TempDir(), "versions"), []byte(script))
		return linux.Library(t, join(dir, "libdep.so.1"), provider, "-Wl,--version-script="+path)
	}
	linux.Library(t, join(dir, "libuser.so"), user, build("DEP_1 {}; DEP_2 { work; } DEP_1;"))
	clean(t, dir)
	build("DEP_1 { work; };")
	want(t, run(t, dir), "error missing-symbol-version DEP_2")
	build("DEP_1 { work; }; DEP_2 {} DEP_1;")
	says(t, want(t, run(t, dir), "error missing-symbol work"), "work@DEP_2")
}

const newGlibc = "unsigned arc4random(void); unsigned pick(void) { return arc4random(); }"

func TestBuiltOnANewerGlibc(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lib := linux.Library(t, join(dir, "libpick.so"), "int rand(void); int pick(void) { return rand(); }")
	clean(t, dir)
	linux.Library(t, lib, newGlibc)
	says(t, want(t, run(t, dir), "error glibc-floor GLIBC_2.36"), "arc4random", "2.28")
	for _, baseline := range []string{"2.36", "glibc=2.36", "GLIBC 2.39", "manylinux_2_36", "debian-12", "Ubuntu 24.04"} {
		clean(t, dir, audit.Baseline(baseline))
	}
	want(t, run(t, dir, audit.Baseline("ubuntu-22.04")), "error glibc-floor GLIBC_2.36")
	_, err := audit.Path(t.Context(), dir, audit.Baseline("ubunto-22.04"))
	testkit.WantError(t, err, `"ubuntu-22.04"`)
}

func TestBuiltOnANewerLibstdcxx(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lib := testkit.Compile(t, "g++", join(dir, "liba.so"), "int *make() { return new int; }", "-shared", "-fPIC")
	says(t, clean(t, dir), "the host's libstdc++.so.6")
	testkit.Compile(
		t,
		"g++",
		lib,
		"namespace std { void __throw_bad_array_new_length(); } void f() { std::__throw_bad_array_new_length(); }",
		"-shared",
		"-fPIC",
	)
	want(t, run(t, dir), "error libstdcxx-floor GLIBCXX_3.4.29")
	clean(t, dir, audit.Baseline("libstdc++=3.4.29"))
}

func TestBuiltForANewerMacOS(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lib := mac.Library(t, join(dir, "liba.dylib"), provider)
	says(t, clean(t, dir), "macos 12.0")
	want(t, run(t, dir, audit.Baseline("macos=11")), "error macos-floor 12.0")
	mac.Library(t, lib, provider, "--target=arm64-apple-macos15.1")
	want(t, run(t, dir), "error macos-floor 15.1")
}

func TestMuslMeetsGlibc(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dep := testlibs.Musl.Library(t, join(dir, "libdep.so"), provider)
	lib := testlibs.Musl.Library(t, join(dir, "libuser.so"), user, dep)
	says(t, clean(t, dir), "linux-musl-x64", "needs musl")
	linux.Library(t, lib, user, dep)
	want(t, run(t, dir), "error mixed-libc musl")

	nupkg := t.TempDir()
	testlibs.Copy(t, join(nupkg, "runtimes/linux-musl-x64/native/libdep.so"), dep)
	clean(t, nupkg)
	testlibs.Copy(t, join(nupkg, "runtimes/linux-x64/native/libdep.so"), dep)
	want(t, run(t, nupkg), "error mixed-libc musl")
}

func TestOpenMPIsAssumedPresent(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, dir string) {
		target.Library(t, join(licensed(t, dir), target.Name("ggml-cpu")),
			"void f(int *p) {\n#pragma omp parallel\n*p = 1; }", "-fopenmp")
		gomp := either(target, "libgomp.so.1", "libgomp-1.dll")
		says(t, want(t, run(t, dir), "error missing-library "+gomp), "OpenMP")
		for name := range strings.FieldsSeq(either(target, gomp, gomp+" libgcc_s_seh-1.dll libwinpthread-1.dll")) {
			found := testkit.Exec(
				t,
				exec.CommandContext(t.Context(), either(target, "gcc", testlibs.MinGW), "-print-file-name="+name),
			).Want(t,
				0)
			testlibs.Copy(t, join(dir, name), strings.TrimSpace(found.Stdout))
		}
		// This machine's libgomp needs this machine's glibc.
		clean(t, dir, audit.Baseline("glibc=9"))
		says(t, without(t, dir, "LICENSE"), "warning missing-license: "+gomp)
	})
}

func TestTheVCRuntimeIsAssumedPresent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	runtime := func(version string) string {
		script := testlibs.Write(t, join(t.TempDir(), "v.rc"), []byte("1 VERSIONINFO FILEVERSION "+version+" {}"))
		testkit.Exec(
			t,
			exec.CommandContext(t.Context(), testkit.Need(t, "x86_64-w64-mingw32-windres"), script, script+".o"),
		).Want(t,
			0)
		return windows.Library(t, join(dir, "msvcp140.dll"), "int _Mtx_lock(void) { return 0; }", script+".o")
	}
	lib := windows.Library(t, join(dir, "ggml.dll"), "int _Mtx_lock(void); int f(void) { return _Mtx_lock(); }",
		runtime("14,42,1,0"))
	// GNU ld has no switch for the linker version that MSVC would write.
	image := testlibs.Read(t, lib)
	copy(image[int(image[60])+26:], []byte{14, 42})
	testlibs.Write(t, lib, image)
	clean(t, dir)

	says(t, want(t, without(t, dir, "msvcp140.dll"), "error missing-library msvcp140.dll"), "Visual C++")
	want(t, without(t, dir, "msvcp140.dll", audit.Baseline("vc-runtime=14.44")))
	want(t, without(t, dir, "msvcp140.dll", audit.Baseline("vc-runtime=14.40")), "error vc-runtime-floor msvcp140.dll")
	runtime("14,40,1,0")
	want(t, run(t, dir), "warning vc-runtime-floor msvcp140.dll")
	runtime("14,29,1,0")
	says(t, want(t, run(t, dir), "error vc-runtime-floor msvcp140.dll"), "locks a mutex")
}

const kernel = "void add(int *restrict a, int *restrict b) { for (int i = 0; i < 1024; i++) a[i] += b[i]; }"

func TestABaselineBuildHoldsLaterInstructions(t *testing.T) {
	on(t, []testlibs.Target{linux, windows, testlibs.MacIntel}, func(t *testing.T, target testlibs.Target, dir string) {
		lowest := target.Library(t, join(dir, target.Name("ggml-cpu-x64")), kernel, "-O3")
		haswell := target.Library(t, join(dir, target.Name("ggml-cpu-haswell")), kernel, "-O3", "-mavx2")
		gpu := target.Library(t, join(dir, target.Name("ggml-vulkan")), kernel, "-O3")
		says(t, clean(t, dir), "checked statically")

		for _, c := range []struct{ file, source, flag, feature string }{
			{lowest, kernel, "-mavx", "avx"},
			{lowest, "unsigned f(unsigned a, unsigned b) { return __builtin_ia32_pdep_si(a, b); }", "-mbmi2", "bmi2"},
			{haswell, kernel, "-mavx512f", "avx512f"},
			{gpu, kernel, "-mavx512f", "avx512f"},
		} {
			sound := testlibs.Read(t, c.file)
			target.Library(t, c.file, c.source, "-O3", c.flag)
			says(t, want(t, run(t, dir), "error cpu-level "+c.feature), filepath.Base(c.file))
			testlibs.Write(t, c.file, sound)
		}

		variants := t.TempDir()
		testlibs.Copy(t, join(variants, "avx2", target.Name("ggml-cpu")), haswell)
		says(t, clean(t, variants), "a CPU with avx avx2")
		want(t, run(t, variants, audit.Baseline("level=sandybridge")), "error cpu-level avx2")
		must(t, os.Rename(join(variants, "avx2"), join(variants, "avx")))
		want(t, run(t, variants), "error cpu-level avx2")
	})
}

func TestAnArmLevelHoldsLaterInstructions(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const dot = `void f(void) { __asm__("sdot v0.4s, v1.16b, v2.16b"); }`
	testlibs.LinuxArm.Library(t, join(dir, "libggml-cpu-armv8.2_1.so"), dot, "-march=armv8.2-a+dotprod")
	clean(t, dir)
	must(t, os.Rename(join(dir, "libggml-cpu-armv8.2_1.so"), join(dir, "libggml-cpu-armv8.0_1.so")))
	want(t, run(t, dir), "error cpu-level dotprod")
}

func TestTwoGGMLVersionsMeet(t *testing.T) {
	on(t, everyFormat, func(t *testing.T, target testlibs.Target, dir string) {
		core := func(name, version string) {
			target.Library(t, join(dir, target.Name(name)), `const char *ggml_version(void) { return "`+version+`"; }`, "-O2")
		}
		core("ggml-base", "1.1.1")
		core("ggml-whisper", "1.1.1")
		clean(t, dir)
		core("ggml-whisper", "0.27.0")
		says(t, want(t, run(t, dir), "error mixed-ggml 0.27.0"), "1.1.1")
	})
}

func TestAModuleOfAnotherMajorVersionIsLeftBehind(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	linux.Library(t, join(dir, "libggml-cpu.so"), module, linux.Library(t, join(dir, "libggml-base.so.1"), provider))
	clean(t, dir)
	linux.Library(t, join(dir, "libggml-cuda.so"), module,
		linux.Library(t, join(t.TempDir(), "libggml-base.so.0"), provider))
	says(t, want(t, run(t, dir), "error mixed-ggml 0", "error missing-library libggml-base.so.0"),
		"libggml-base.so.1 is there")
}

func TestASearchPathNamesTheBuildFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lib := linux.Library(t, join(dir, "liba.so"), provider, "-Wl,-rpath,${ORIGIN}/../lib")
	clean(t, dir)
	linux.Bare(t, lib, provider, "-Wl,-rpath,/x:lib:")
	says(t, want(t, run(t, dir), "error search-path /x", "error search-path lib", "error search-path"),
		"working directory")

	dir = t.TempDir()
	clean(t, mac.Library(t, join(dir, "liba.dylib"), provider, "-Wl,-rpath,/usr/lib/swift"))
	want(t, run(t, mac.Library(t, join(dir, "liba.dylib"), provider, "-Wl,-rpath,/opt/homebrew/lib")),
		"error search-path /opt/homebrew/lib")
}

func TestALibraryLiesWhereNobodyLooks(t *testing.T) {
	on(t, everyFormat, func(t *testing.T, target testlibs.Target, dir string) {
		dep := target.Library(t, join(dir, target.Name("dep")), provider)
		target.Library(t, join(dir, target.Name("user")), user, dep)
		clean(t, dir)
		must(t, os.Mkdir(join(dir, "sub"), 0o755), os.Rename(dep, join(dir, "sub", target.Name("dep"))))
		name := map[bool]string{true: "@rpath/"}[target.Platform.OS() == "darwin"] + target.Name("dep")
		says(
			t,
			want(t, run(t, dir), "error missing-library "+name),
			"sub/"+target.Name("dep")+" is there",
			map[string]string{"linux": "$ORIGIN/sub", "darwin": "@loader_path/sub", "windows": "move it beside"}[target.Platform.OS()],
		)
	})
}

func TestLinksDoNotSurviveAnArchive(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, dir string) {
		name := either(target, "libdep.so.1", "dep.dll")
		whole := either(target, "libdep.so.1.2.3", "dep-1.2.3.dll")
		dep := target.Library(t, join(dir, name), provider)
		target.Library(t, join(dir, target.Name("user")), user, dep)
		must(t, os.Rename(dep, join(dir, whole)), os.Symlink(whole, dep))
		clean(t, dir)
		clean(t, testlibs.Write(t, join(t.TempDir(), "with-links"), testlibs.Zip(t, testlibs.Entries(t, dir, "")...)))

		says(t, want(t, without(t, dir, name), "error missing-library "+name), whole+" is there")
		want(t, without(t, dir, whole), "error broken-link "+whole, "error missing-library "+name)
		must(t, os.Remove(dep), os.WriteFile(dep, []byte(whole), 0o644))
		want(t, run(t, dir), "error flattened-link "+name, "error missing-library "+name)
	})
}

func TestWhatBelongsToTheHostIsShipped(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, dir string) {
		loader := target.Library(t, join(t.TempDir(), either(target, "libvulkan.so.1", "vulkan-1.dll")), provider)
		target.Library(t, join(licensed(t, dir), target.Name("ggml-vulkan")), module, loader)
		clean(t, dir)
		for name := range strings.FieldsSeq(either(target, "libvulkan.so.1 libcuda.so.1 libstdc++.so.6 libpthread.so.0", "vulkan-1.dll nvcuda.dll kernel32.dll libomp140.x86_64.dll vcruntime140d.dll")) {
			target.Library(t, join(dir, name), provider)
			want(t, run(t, dir), "error forbidden-file "+name)
			must(t, os.Remove(join(dir, name)))
		}
		stub := either(target, "libcublas.so.13", "cublas64_13.dll")
		target.Library(t, join(dir, stub),
			`const char *f(void) { return "You are running using the stub version of cublas"; }`)
		says(t, want(t, run(t, dir), "error forbidden-file "+stub), "stub")
	})
}

func TestArchitecturesAreMixed(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]testlibs.Target{{linux, testlibs.LinuxArm}, {windows, testlibs.WindowsArm}, {testlibs.MacIntel, mac}} {
		dir := t.TempDir()
		usual := pair[0]
		other := pair[1]
		dep := usual.Library(t, join(dir, "runtimes", string(usual.Platform), usual.Name("dep")), provider)
		usual.Library(t, join(filepath.Dir(dep), usual.Name("user")), user, dep)
		foreign := other.Library(t, join(dir, "runtimes", string(other.Platform), other.Name("dep")), provider)
		says(t, clean(t, dir), string(usual.Platform), string(other.Platform))

		testlibs.Copy(t, dep, foreign)
		missing := "error missing-library " + map[bool]string{true: "@rpath/"}[usual.Platform.OS() == "darwin"] + usual.Name(
			"dep",
		)
		says(t, want(t, run(t, dir), "error mixed-architecture arm64", missing),
			"is shipped for "+string(usual.Platform), "another target")
		want(t, run(t, filepath.Dir(dep)), "error mixed-architecture arm64", missing)
	}
}

func TestNamesCollideWhereCaseIsIgnored(t *testing.T) {
	t.Parallel()
	lib := testlibs.Read(t, windows.Library(t, join(t.TempDir(), "a.dll"), provider))
	pack := func(second string) string {
		return testlibs.Write(t, join(t.TempDir(), "x.zip"),
			testlibs.Zip(t, testlibs.Entry{Name: "ggml.dll", Data: lib}, testlibs.Entry{Name: second, Data: lib}))
	}
	clean(t, pack("other.dll"))
	want(t, run(t, pack("GGML.dll")), "error name-collision GGML.dll")
}

func TestALibraryThatCannotBeReadIsNeverClean(t *testing.T) {
	on(t, everyFormat, func(t *testing.T, target testlibs.Target, dir string) {
		lib := target.Library(t, join(dir, target.Name("a")), provider)
		clean(t, dir)
		whole := testlibs.Read(t, lib)
		for _, content := range [][]byte{whole[:len(whole)-40], whole[:len(whole)/2], whole[:20], nil, []byte("<html>404</html>"), []byte("version https://git-lfs.example.com/spec/v1\n")} {
			testlibs.Write(t, lib, content)
			want(t, run(t, dir), "error unreadable-file "+target.Name("a"))
			want(t, run(t, lib), "error unreadable-file "+target.Name("a"))
		}
	})
}
