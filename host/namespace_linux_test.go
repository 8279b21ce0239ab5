package host

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// describeWith runs `ggmlpack host` without privileges, over a real file system that a script fills in place of /dev and /sys/class.
func describeWith(t *testing.T, script string) *Description {
	t.Helper()
	dev := t.TempDir()
	class := t.TempDir()
	fill := exec.CommandContext(t.Context(), "sh", "-ec", script)
	fill.Env = []string{"DEV=" + dev, "NODES=" + filepath.Join(class, "kfd/kfd/topology/nodes")}
	testkit.Exec(t, fill).Want(t, 0)
	sandbox := []string{
		"--unshare-user",
		"--cap-drop",
		"ALL",
		"--bind",
		"/",
		"/",
		"--bind",
		class,
		"/sys/class",
		"--bind",
		dev,
		"/dev",
		"--dev-bind",
		"/dev/null",
		"/dev/null",
	}
	bwrap := testkit.Need(t, "bwrap")
	if exec.CommandContext(t.Context(), bwrap, append(sandbox, "true")...).Run() != nil {
		testkit.Lacks(t, "user namespaces")
	}
	cmd := exec.CommandContext(
		t.Context(),
		bwrap, append(sandbox, "--setenv", "GGMLPACK_CACHE", t.TempDir(), testkit.Binary(t), "host", "--json")...,
	)
	description, err := Parse([]byte(testkit.Exec(t, cmd).Want(t, 0).Stdout))
	if err != nil {
		t.Fatal(err)
	}
	return description
}

const twoRadeons = `mkdir -p $DEV/dri $NODES/1 $NODES/2; cd $DEV; touch kfd dri/renderD128 dri/renderD129
printf 'gfx_target_version 110000\ndrm_render_minor 128\n' > $NODES/1/properties
printf 'gfx_target_version 100300\ndrm_render_minor 129\n' > $NODES/2/properties
`

func TestClosedNodesOnARealFileSystem(t *testing.T) {
	standIn(
		t,
		"libcuda.so.1",
		"int cuInit() { return 100; } int cuDriverGetVersion() { return 1; } int cuDeviceGetCount, cuDeviceGet, cuDeviceGetAttribute;",
	)
	d := describeWith(t, twoRadeons+"touch nvidiactl nvidia0 nvidia-uvm; chmod 0 kfd nvidia-uvm")
	for api, node := range map[API]string{HIP: "/dev/kfd", CUDA: "/dev/nvidia-uvm"} {
		if driver := d.Driver(api); driver.State != Denied || !strings.Contains(driver.Problem, node) {
			t.Errorf("%+v", driver)
		}
	}
	devices := describeWith(t, twoRadeons+"chmod 0 dri/renderD128").Driver(HIP).Devices
	if len(devices) != 1 || devices[0].Target != "gfx1030" || devices[0].Index != 0 {
		t.Errorf("with one card closed: %+v", devices)
	}
}

func TestROCmUnderWSL(t *testing.T) {
	testkit.Slow(t)
	hip := func() Driver { return describeWith(t, "touch $DEV/dxg").Driver(HIP) }
	if hipRow.findLibrary() == "" {
		if driver := hip(); driver.State != Absent || !strings.Contains(driver.Problem, "librocdxg") {
			t.Errorf("with nothing installed: %+v", driver)
		}
		standIn(t, "librocdxg.so", "")
		driver := hip()
		equal(t, "with the bridge alone", []any{driver.State, len(driver.Devices), driver.Environment},
			"[ready 1 [HSA_ENABLE_DXG_DETECTION=1]]")
	}
	standIn(t, "libamdhip64.so.7", `char *getenv(const char *);
int hipGetDeviceCount(int *count) { return *count = 1, getenv("HSA_ENABLE_DXG_DETECTION") ? 0 : 100; }
int hipDeviceGetPCIBusId() { return 0; }
int hipGetDevicePropertiesR0600(char *p, int i) { return strcpy(p + 1160, "gfx1100"), 0; }`)
	if driver := hip(); !hasDevices(driver) || driver.Devices[0].Target != "gfx1100" {
		t.Errorf("with ROCm: %+v", driver)
	}
}
