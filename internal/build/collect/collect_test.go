//go:build linux && amd64

package collect_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const findsItsNeighbours = "-Wl,-rpath,$ORIGIN"

// library compiles a library whose SONAME is its file's name. flags holds the paths of those that it imports.
func library(t *testing.T, dir, name string, flags ...string) string {
	t.Helper()
	return testkit.Compile(
		t,
		"gcc",
		filepath.Join(dir, name),
		"int value;",
		append([]string{"-shared", "-fPIC", "-Wl,--no-as-needed,-soname," + filepath.Base(name)}, flags...)...)
}

// versioned moves a library to its full name, and leaves a link to it.
func versioned(t *testing.T, path, rest string) string {
	t.Helper()
	must(t, errors.Join(os.Rename(path, path+rest), os.Symlink(filepath.Base(path)+rest, path)))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func request(sdk string, imports ...string) collect.Request {
	return collect.Request{Platform: matrix.LinuxX64, SDK: []string{sdk}, Importer: "module.so", Imports: imports}
}

func gather(t *testing.T, request collect.Request) *collect.Runtime {
	t.Helper()
	runtime, err := collect.Gather(request)
	must(t, err)
	return runtime
}

func wantFiles(t *testing.T, runtime *collect.Runtime, role bundles.Role, want string) {
	t.Helper()
	var got []string
	for _, file := range runtime.Files {
		if file.Role == role {
			got = append(got, file.Path)
		}
	}
	if strings.Join(got, " ") != want {
		t.Errorf("%s files: got %q, want %q", role, got, want)
	}
}

func wantComponents(t *testing.T, runtime *collect.Runtime, want string) {
	t.Helper()
	var described []string
	for _, c := range runtime.Components {
		described = append(described, fmt.Sprintf("{%s %s %s}", c.Name, c.Version, strings.TrimSpace(c.License+" "+c.PURL)))
	}
	if got := fmt.Sprint(described); got != want {
		t.Errorf("components: got %s, want %s", got, want)
	}
}

func TestToolkitWithoutAPackageManager(t *testing.T) {
	t.Parallel()
	sdk := testkit.Write(t, filepath.Join(t.TempDir(), "cuda [13]"), map[string]string{"EULA.txt": "NVIDIA's terms"})
	lib := filepath.Join(sdk, "targets", "x86_64-linux", "lib")
	driver := library(t, lib, "stubs/libcuda.so.1")
	library(t, lib, "libunused.so.1")
	library(t, lib, "libstdc++.so.6")
	lt := versioned(t, library(t, lib, "libcublasLt.so.13", driver), ".1.0")
	versioned(t, library(t, lib, "libcublas.so.13", lt, findsItsNeighbours), ".1.0")

	asked := request(sdk, "libggml-base.so.1", "libcublas.so.[0-9]*", "libcuda.so.1", "libstdc++.so.6", "libc.so.6")
	asked.Provided = []string{"libggml-base.so.1"}
	runtime := gather(t, asked)
	wantFiles(t, runtime, bundles.RoleLibrary, "libcublasLt.so.13 libcublas.so.13")
	wantFiles(t, runtime, bundles.RoleLicense, "licenses/cublas/EULA.txt")
	wantComponents(t, runtime, "[{cublas 13.1.0 }]")
	if len(runtime.Unreachable)+len(runtime.Warnings) > 0 {
		t.Errorf("unreachable %q, warnings %q", runtime.Unreachable, runtime.Warnings)
	}
}

func TestEveryMissingFileIsNamedWithItsUser(t *testing.T) {
	t.Parallel()
	sdk := t.TempDir()
	elsewhere := t.TempDir()
	// Neither a run path that leaves the SDK, a link stub nor another system's file may stand in.
	library(t, sdk, "lib/libcublas.so.13", library(t, elsewhere, "libcublasLt.so.13"), "-Wl,-rpath,"+elsewhere)
	library(t, sdk, "lib/stubs/libcublasLt.so.13")
	testkit.Compile(t, "x86_64-w64-mingw32-gcc", filepath.Join(sdk, "lib", "libcudart.so.13"), "int value;", "-shared")
	_, err := collect.Gather(request(sdk, "libcublas.so.13", "libcudart.so.13"))
	testkit.WantError(t, err, "module.so -> libcublas.so.13 -> libcublasLt.so.13", "cuBLAS",
		"libcudart.so.13 is not found", "is not for linux-x64", sdk)
}

func TestLibrariesThatTheirUsersCannotFindAreReported(t *testing.T) {
	t.Parallel()
	lib := filepath.Join(t.TempDir(), "lib")
	near := library(t, lib, "libnear.so")
	far := library(t, lib, "deep/er/libfar.so")
	cyclic := library(t, lib, "libtop.so")
	library(t, lib, "libtop.so", near,
		library(t, lib, "libmiddle.so", far, cyclic, "-Wl,-rpath,$ORIGIN/../lib"), findsItsNeighbours)
	runtime := gather(t, request(filepath.Dir(lib), "libtop.so"))
	wantFiles(t, runtime, bundles.RoleLibrary, "libnear.so libfar.so libmiddle.so libtop.so")
	if !slices.Equal(runtime.Unreachable, []string{far, cyclic}) {
		t.Errorf("unreachable: %q", runtime.Unreachable)
	}
}

func TestFilesOpenedAtRunTime(t *testing.T) {
	t.Parallel()
	sdk := t.TempDir()
	lib := testkit.Write(t, filepath.Join(sdk, "compiler", "latest", "lib"), map[string]string{
		"libsycl-fallback-bfloat16.spv": "a", "libsycl-native-bfloat16.spv": "b", "libsycl-itt-stubs.spv": "c",
	})
	library(t, lib, "libsycl.so.8", library(t, lib, "libur_loader.so.0"), findsItsNeighbours)
	umf := library(t, sdk, "umf/latest/lib/libumf.so.1")
	for _, adapter := range []string{"level_zero", "level_zero_v2", "opencl"} {
		library(t, lib, "libur_adapter_"+adapter+".so.0", umf)
	}
	runtime := gather(t, request(sdk, "libsycl.so.8"))
	wantFiles(
		t,
		runtime,
		bundles.RoleLibrary,
		"libur_loader.so.0 libsycl.so.8 libumf.so.1 libur_adapter_level_zero.so.0 libur_adapter_level_zero_v2.so.0 libur_adapter_opencl.so.0",
	)
	wantFiles(t, runtime, bundles.RoleData, "libsycl-fallback-bfloat16.spv libsycl-native-bfloat16.spv")
	// An adapter needs its driver, so the module may import only what the adapter needs.
	if !slices.Equal(runtime.Unreachable, []string{umf}) {
		t.Errorf("unreachable: %q", runtime.Unreachable)
	}

	must(
		t,
		errors.Join(os.Remove(filepath.Join(lib, "libur_adapter_opencl.so.0")),
			os.Remove(filepath.Join(lib, "libsycl-native-bfloat16.spv"))),
	)
	_, err := collect.Gather(request(sdk, "libsycl.so.8"))
	testkit.WantError(t, err, "libur_loader.so.0 -> libur_adapter_opencl.so.0", "libsycl-native-bfloat16.spv",
		"opened at run time")
}

func TestOnlyTheChosenTargetsKernelsAreKept(t *testing.T) {
	t.Parallel()
	sdk := t.TempDir()
	library(t, sdk, "lib/librocblas.so.5")
	testkit.Write(t, filepath.Join(sdk, "lib", "rocblas", "5.1", "library"), map[string]string{
		"TensileLibrary_lazy_gfx1100.dat": "a", "TensileLibrary_lazy_gfx90a.dat": "b", "TensileLibrary_fallback.dat": "c",
	})
	asked := request(sdk, "librocblas.so.5")
	for _, target := range []string{"gfx1100", "gfx11-generic"} {
		asked.GPUTargets = []string{target}
		wantFiles(t, gather(t, asked), bundles.RoleData,
			"rocblas/5.1/library/TensileLibrary_fallback.dat rocblas/5.1/library/TensileLibrary_lazy_gfx1100.dat")
	}
	asked.GPUTargets = []string{"gfx90a:xnack-", "gfx1201", "gfx9-generic"}
	_, err := collect.Gather(asked)
	testkit.WantError(t, err, "gfx1201", "gfx9-generic", "drop the target")
}

func TestUnknownReleaseAndAbsentLicenseAreSaid(t *testing.T) {
	t.Parallel()
	sdk := testkit.Write(t, t.TempDir(), map[string]string{"LICENSE": "The MIT licence of somebody's product"})
	library(t, sdk, "libsycl.so.6")
	runtime := gather(t, request(sdk, "libsycl.so.6"))
	wantFiles(t, runtime, bundles.RoleLicense, "licenses/sycl/NOTICE")
	testkit.WantError(t, errors.New(strings.Join(runtime.Warnings, "\n")),
		"release of oneAPI that ggmlpack does not know", "no licence text was found for libsycl.so.6")
}

func TestCondaFilesComeFromThePackageNotThePrefix(t *testing.T) {
	t.Parallel()
	prefix := t.TempDir()
	pristine := testkit.Write(t, t.TempDir(),
		map[string]string{"info/licenses/COPYING": "terms", "info/licenses/sub/COPYING": "more terms"})
	original := library(t, pristine, "lib/libhwloc.so.15")
	library(t, prefix, "lib/libhwloc.so.15", "-Wl,-rpath,"+prefix)
	testkit.Write(t, prefix, map[string]string{"conda-meta/libhwloc-2.1-0.json": fmt.Sprintf(
		`{"name": "libhwloc", "version": "2.1", "license": "BSD-3-Clause", "extracted_package_dir": %q, "files": ["lib/libhwloc.so.15"]}`,
		pristine,
	)})
	runtime := gather(t, request(prefix, "libhwloc.so.15"))
	if runtime.Files[0].Source != original {
		t.Errorf("the library comes from %s", runtime.Files[0].Source)
	}
	wantFiles(t, runtime, bundles.RoleLicense, "licenses/libhwloc/COPYING licenses/libhwloc/sub-COPYING")
	wantComponents(t, runtime, "[{libhwloc 2.1 BSD-3-Clause pkg:conda/libhwloc@2.1}]")
}

func TestPipAndDpkgNameTheirPackages(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	_, size, err := fsutil.HashFile(library(t, root, "site/nvidia/cu13/lib/libcudart.so.13"))
	must(t, err)
	library(t, root, "usr/local/cuda/lib64/libcublas.so.13")
	const info = "nvidia_cuda_runtime-13.0.96.dist-info/"
	testkit.Write(t, root, map[string]string{
		"site/" + info + "METADATA": "Name: nvidia_cuda_runtime\r\nVersion: 13.0.96\r\nLicense: Proprietary\r\n",
		"site/" + info + "RECORD": fmt.Sprintf("nvidia/cu13/lib/libcudart.so.13,sha256=x,%d\n%sLicense.txt,,5\n",
			size, info),
		"site/" + info + "License.txt":           "terms",
		"var/lib/dpkg/status":                    "Package: other\nVersion: 1\n\nPackage: libcublas-13-0\nArchitecture: amd64\nVersion: 13.1.0.3-1\n",
		"var/lib/dpkg/info/libcublas-13-0.list":  "/usr\n/usr/local/cuda/lib64/libcublas.so.13\n",
		"usr/share/doc/libcublas-13-0/copyright": "terms",
	})
	asked := request(filepath.Join(root, "site", "nvidia"), "libcudart.so.13", "libcublas.so.13")
	asked.SDK = append(asked.SDK, filepath.Join(root, "usr", "local", "cuda"))
	runtime := gather(t, asked)
	wantFiles(t, runtime, bundles.RoleLicense,
		"licenses/nvidia-cuda-runtime/License.txt licenses/libcublas-13-0/copyright")
	wantComponents(t, runtime,
		"[{libcublas-13-0 13.1.0.3-1 } {nvidia-cuda-runtime 13.0.96 Proprietary pkg:pypi/nvidia-cuda-runtime@13.0.96}]")
}
