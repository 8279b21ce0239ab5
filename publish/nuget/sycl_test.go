package nuget_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

func dll(t *testing.T, dir, name, source string, imports ...string) string {
	t.Helper()
	return testkit.Compile(
		t,
		"x86_64-w64-mingw32-gcc",
		filepath.Join(dir, name),
		source,
		append([]string{"-shared", "-nostdlib", "-Wl,--entry=0"}, imports...)...)
}

// importSYCL imports stand-ins for a Windows SYCL build whose module imports from the given DLL, packs the release, and
// returns the names of the files in each package.
func importSYCL(t *testing.T, runtime string, flags ...string) map[string][]string {
	t.Helper()
	build := testkit.Write(t, t.TempDir(),
		map[string]string{"LICENSE": "MIT License\n\nCopyright (c) The ggml authors\n"})
	base := dll(t, build, "ggml-base.dll", "int ggml_init(void) { return 0; }")
	dll(t, build, "ggml.dll", "int ggml_init(void); int ggml_backend_load(void) { return ggml_init(); }", base)
	dll(
		t,
		build,
		"ggml-cpu-x64.dll",
		"int ggml_init(void); int ggml_backend_init(void) { return ggml_init(); } int ggml_backend_score(void) { return 1; }",
		base,
	)
	dll(
		t,
		build,
		"ggml-sycl.dll",
		"int ggml_init(void), __sycl_register_lib(void); int ggml_backend_init(void) { return ggml_init() + __sycl_register_lib(); }",
		base,
		runtime,
	)
	t.Chdir(t.TempDir())
	testkit.Ggmlpack(
		t,
		append([]string{"import", build, "--cell", "win-x64/sycl", "--ggml", "1.1.1"}, flags...)...).Want(t,
		0)
	testkit.Ggmlpack(t, "pack", "dist", "--format", "nuget", "--prefix", "X", "--out", "feed").Want(t, 0)
	packages := map[string][]string{}
	files, _ := fs.Glob(os.DirFS("feed"), "*.nupkg")
	for _, file := range files {
		spec, err := standin.ReadNuspec(filepath.Join("feed", file))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range spec.Files {
			if strings.HasSuffix(name, ".dll") {
				packages[spec.ID] = append(packages[spec.ID], path.Base(name))
			}
		}
	}
	return packages
}

func TestAnImportedWindowsSYCLBuildPacksWithItsDeps(t *testing.T) {
	sdk := testkit.Write(t, t.TempDir(),
		map[string]string{"licensing/LICENSE.txt": "Intel End User License Agreement for Developer Tools\n"})
	want := []string{"pi_level_zero.dll", "pi_opencl.dll", "pi_win_proxy_loader.dll", "sycl7.dll"}
	var proxy string
	for _, name := range want[:3] {
		proxy = dll(t, sdk, name, "int plugin(void) { return 0; }")
	}
	packages := importSYCL(
		t,
		dll(t, sdk, "sycl7.dll", "int plugin(void); int __sycl_register_lib(void) { return plugin(); }", proxy),
		"--sdk",
		sdk,
	)
	if got := slices.Sorted(
		slices.Values(packages["X.Backend.Sycl.Deps"]),
	); !slices.Equal(got, want) ||
		!slices.Equal(packages["X.Backend.Sycl"], []string{"ggml-sycl.dll"}) {
		t.Errorf("the packages hold %v", packages)
	}
}

func TestIntelsRealRuntimePacksAsDeps(t *testing.T) {
	testkit.Full(t)
	packages := importSYCL(t, dll(t, t.TempDir(), "sycl8.dll", "int __sycl_register_lib(void) { return 0; }"))
	for _, name := range []string{"sycl8.dll", "ur_loader.dll", "ur_adapter_level_zero.dll"} {
		if !slices.Contains(packages["X.Backend.Sycl.Deps"], name) {
			t.Errorf("%s is not in its package: %v", name, packages)
		}
	}
}
