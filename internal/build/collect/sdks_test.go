//go:build linux && amd64

package collect_test

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestKernelPacksMoveInsideTheBundle(t *testing.T) {
	t.Parallel()
	sdk := testkit.Write(t, t.TempDir(), map[string]string{
		"LICENSE":                         "Advanced Micro Devices",
		".kpack/solver_lib_gfx1100.kpack": testlibs.Pack,
		".kpack/solver_lib_gfx942.kpack":  testlibs.Pack,
		".kpack/fft_lib_gfx1100.kpack":    testlibs.Pack,
	})
	original := testlibs.Linux.Library(t, filepath.Join(sdk, "lib", "librocsolver.so.0"),
		testlibs.Embed(testlibs.Linux, ".rocm_kpack_ref", testlibs.PackReference("../.kpack/solver_lib_@GFXARCH@.kpack")))
	asked := request(sdk, "librocsolver.so.0")
	asked.GPUTargets = []string{"gfx1100"}
	runtime := gather(t, asked)
	wantFiles(t, runtime, bundles.RoleData, "kpack/solver_lib_gfx1100.kpack")
	must(t, runtime.Relocate(t.TempDir()))
	if want := bytes.Replace(testlibs.Read(t, original), []byte("../.kpack/"), []byte("././kpack/"),
		1); runtime.Files[0].Source == original ||
		!bytes.Equal(testlibs.Read(t, runtime.Files[0].Source), want) {
		t.Error("the bundle's copy must differ from the SDK's in the path alone")
	}
	asked.GPUTargets = append(asked.GPUTargets, "gfx1201")
	_, err := collect.Gather(asked)
	testkit.WantError(t, err, "solver_lib_gfx1201.kpack is not found")
}

func TestANewerSDKGivesTheFilesThatItsLibrariesName(t *testing.T) {
	t.Parallel()
	sdk := testkit.Write(t, t.TempDir(),
		map[string]string{"LICENSE": "Intel", "lib/new-kernels.spv": "code", "lib/unnamed.spv": "code"})
	testlibs.Linux.Library(t, filepath.Join(sdk, "lib", "libsycl.so.12"),
		`const char *names[] = {"", "libnew_adapter.so.1", "new-kernels.spv", "libabsent.so", "libc.so.6"};`)
	library(t, sdk, "lib/libnew_adapter.so.1")
	runtime := gather(t, request(sdk, "libsycl.so.12"))
	wantFiles(t, runtime, bundles.RoleLibrary, "libsycl.so.12 libnew_adapter.so.1")
	wantFiles(t, runtime, bundles.RoleData, "new-kernels.spv")
	testkit.WantError(t, errors.New(strings.Join(runtime.Warnings, "\n")), "does not know",
		"libur_adapter_level_zero.so.0 is not in the SDK")
}
