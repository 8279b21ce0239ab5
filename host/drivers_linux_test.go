package host

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func ask(t *testing.T, api API) Driver {
	t.Helper()
	description, err := Describe(t.Context(), Query{APIs: []API{api}})
	if err != nil {
		t.Fatal(err)
	}
	return description.Driver(api)
}

func standIn(t *testing.T, name, source string) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("LD_LIBRARY_PATH", dir)
	return testkit.Compile(t, "gcc", filepath.Join(dir, name),
		"#include <string.h>\n#define AT(type, p, offset) *(type *)((char *)(p) + offset)\n"+source, "-shared", "-fPIC")
}

func TestLavapipeIsSoftware(t *testing.T) {
	driver := ask(t, Vulkan)
	i := slices.IndexFunc(driver.Devices, func(d Device) bool { return strings.HasPrefix(d.Name, "llvmpipe") })
	if manifests, _ := filepath.Glob("/usr/share/vulkan/icd.d/lvp_*"); i < 0 && len(manifests) == 0 {
		testkit.Lacks(t, "lavapipe")
	}
	if i < 0 || driver.Devices[i].Type != Software || driver.Devices[i].Memory == 0 || !filepath.IsAbs(driver.Library) {
		t.Errorf("%+v", driver)
	}
}

func TestLevelZero(t *testing.T) {
	standIn(t, "libze_loader.so.1", `
int zeInit(int flags) { return 0; }
int zeDriverGet(int *count, void **out) { return *count = 1, 0; }
int zeDeviceGet(void *driver, int *count, void **out) { return *count = 1, 0; }
int zeDeviceGetProperties(void *device, char *p) { return AT(int, p, 16) = AT(int, p, 28) = 1, AT(int, p, 20) = 0x8086, strcpy(p + 112, "Iris"), 0; }
int zeDevicePciGetPropertiesExt(void *device, char *p) { return AT(int, p, 24) = 2, 0; }
int zeDeviceGetMemoryProperties(void *device, int *count, char *p) { return AT(long, p, 32) = 4096, 0; }`)
	equal(t, "devices", ask(t, LevelZero).Devices, "[{0 Iris intel igpu 4096  {0000:00:02.0  }  0 }]")
}

func TestOpenCL(t *testing.T) {
	standIn(t, "libOpenCL.so.1", `
int clGetPlatformIDs(int size, void **out, int *count) { return *count = 1, 0; }
int clGetDeviceIDs(void *platform, long type, int size, long *out, int *count) { return out[0] = 4, out[1] = 2, *count = 2, 0; }
int clGetDeviceInfo(long type, int what, long size, char *p, long *written) {
    if (what == 4096) AT(long, p, 0) = type;
    if (what == 4139) strcpy(p, type == 4 ? "QUALCOMM Adreno" : "pthread");
    if (what == 4149) AT(int, p, 0) = 1;
    if (what == 0x103d) strcpy(p, "OpenCL C 1.2");
    if (what == 0x1066 && type == 4) AT(int, p, 68) = 3 << 22;
    if (what == 0x1030) strcpy(p, "cl_khr_fp16 cl_khr_subgroups");
    return 0;
}
int clGetPlatformInfo(void *platform, int what, long size, char *p) { return strcpy(p, what == 0x902 ? "Name" : "Vendor"), 0; }`)
	equal(t, "devices", ask(t, OpenCL).Devices, "[{0 QUALCOMM Adreno qualcomm igpu 0  {  } Name, Vendor 0 } "+
		"{1 pthread  software 0  {  } Name, Vendor 0 it lacks OpenCL C 2.0, which ggml needs; update its driver, if there is a newer one}]")
}

// HIP's library is asked only on Windows, but the questions are the same anywhere.
func TestHIP(t *testing.T) {
	library, err := dl.Open(standIn(t, "libhip.so", `
int hipGetDeviceCount(int *count) { return *count = 1, 0; }
int hipDeviceGetPCIBusId(char *out, int size, int i) { return strcpy(out, "0000:C3:00.0"), 0; }
int hipGetDevicePropertiesR0600(char *p, int i) { return strcpy(p, "Radeon"), AT(long, p, 288) = 4096, p[272] = 7, strcpy(p + 1160, "gfx90a:xnack-"), 0; }`))
	var driver Driver
	if err == nil {
		err = askHIP(library, &driver)
	}
	equal(t, "answer", []any{driver.Devices, err},
		"[[{0 Radeon amd gpu 4096 gfx90a {0000:c3:00.0  0700000000000000}  0 }] <nil>]")
}

func TestLibraryThatIsNoDriverIsNamed(t *testing.T) {
	path := standIn(t, "libcuda.so.1", "int cuInit(void) { return 0; }")
	equal(t, "incomplete", ask(t, CUDA).Problem, path+": it does not export cuDeviceGet")
	testkit.Write(t, filepath.Dir(path), map[string]string{"libcuda.so.1": ""})
	if driver := ask(t, CUDA); driver.State != Failed || driver.Library != path {
		t.Errorf("empty file: %+v", driver)
	}
}

func TestDriverErrorsHaveACauseAndARemedy(t *testing.T) {
	standIn(t, "libcuda.so.1", `#include <stdlib.h>
int cuInit() { return atoi(getenv("STATUS")); } int cuDriverGetVersion() { return 1; } int cuDeviceGetCount, cuDeviceGet, cuDeviceGetAttribute;`)
	for status, want := range map[string][2]string{
		"999": {"failed", "nvidia_uvm"}, "802": {"failed", "fabricmanager"}, "803": {"mismatched", "reboot"}, "304": {"denied", "container"}, "12345": {"failed", "restart"},
	} {
		t.Setenv("STATUS", status)
		if driver := askAlone(t,
			CUDA); string(driver.State) != want[0] || !strings.Contains(driver.Problem, "CUDA error "+status) ||
			!strings.Contains(driver.Problem, want[1]) {
			t.Errorf("%+v", driver)
		}
	}
}

// askAlone gives the driver's own answer, before this machine's device nodes are looked at.
func askAlone(t *testing.T, api API) Driver {
	return interview{api: api, row: rowOf(api), timeout: time.Minute}.run(t.Context())
}

func TestBoards(t *testing.T) {
	d := &Description{Platform: matrix.LinuxArm64, OSVersion: "5.15.148-tegra"}
	describeBoard(d, fstest.MapFS{"proc/device-tree/compatible": {Data: []byte("nvidia,p3768\x00nvidia,tegra234\x00")}})
	equal(t, "Jetson, WSL", []bool{d.Jetson, d.WSL}, "[true false]")
	d = &Description{Platform: matrix.LinuxArm64, OSVersion: "5.15.167.4-microsoft-standard-WSL2"}
	describeBoard(d, fstest.MapFS{})
	equal(t, "Jetson, WSL", []bool{d.Jetson, d.WSL}, "[false true]")
}
