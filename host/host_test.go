package host

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"
	"unsafe"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestMain(m *testing.M) {
	Init()
	os.Exit(m.Run())
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestParse(t *testing.T) {
	sample, err := os.ReadFile("testdata/laptop.json")
	if err != nil {
		t.Fatal(err)
	}
	want, err := Parse(sample)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "card", want.Driver(CUDA).Devices,
		"[{0 GeForce Laptop GPU nvidia gpu 6442450944 sm_86 {0000:01:00.0 11111111-1111-1111-1111-111111111111 }  0 }]")
	windows := "\ufeff" + strings.ReplaceAll(string(sample), "\n", "\r\n")
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(windows)))
	for _, saved := range [][]byte{[]byte(windows), wide} {
		if got, err := Parse(saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("as a Windows shell saves it: %v, %v", got, err)
		}
	}
	for text, want := range map[string]string{
		`{"format": 2, "platform": {}}`: "upgrade", "": "not a host description", "{}": `"format"`, `{"format": 1, "platform": "linux-x65"}`: "linux-x64",
	} {
		_, err := Parse([]byte(text))
		testkit.WantError(t, err, want)
	}
}

// The figures come from vulkan_core.h, ze_api.h and hip_runtime_api.h, compiled for x86-64.
func TestStructuresMatchTheHeaders(t *testing.T) {
	equal(t, "Vulkan", []uintptr{
		unsafe.Sizeof(
			vkApplicationInfo{},
		),
		unsafe.Offsetof(vkApplicationInfo{}.apiVersion),
		unsafe.Sizeof(vkInstanceCreateInfo{}),
		unsafe.Offsetof(
			vkInstanceCreateInfo{}.extensionCount,
		),
		unsafe.Sizeof(vkProperties2{}),
		unsafe.Offsetof(vkProperties2{}.name),
		unsafe.Sizeof(
			vkIDProperties{},
		),
		unsafe.Offsetof(vkIDProperties{}.luidValid),
		unsafe.Sizeof(vkMemoryProperties{}),
		unsafe.Offsetof(vkMemoryProperties{}.heaps),
	}, "[48 44 64 48 840 36 64 60 520 264]")
	equal(t, "Vulkan's devices", []uintptr{
		unsafe.Sizeof(
			vkDriverProperties{},
		),
		unsafe.Sizeof(vkFeatures2{}),
		unsafe.Sizeof(vkVulkan11Features{}),
		unsafe.Sizeof(vkQueueCreateInfo{}),
		unsafe.Sizeof(vkDeviceCreateInfo{}),
	}, "[536 240 64 40 72]")
	equal(t, "Level Zero", []uintptr{
		unsafe.Sizeof(
			zeDeviceProperties{},
		),
		unsafe.Offsetof(zeDeviceProperties{}.flags),
		unsafe.Offsetof(zeDeviceProperties{}.name),
		unsafe.Sizeof(zePCIProperties{}),
		unsafe.Sizeof(zeMemoryProperties{}),
		unsafe.Offsetof(zeMemoryProperties{}.size),
	}, "[368 28 112 48 296 32]")
	equal(t, "HIP", []uintptr{
		unsafe.Sizeof(
			hipProperties{},
		),
		unsafe.Offsetof(hipProperties{}.memory),
		unsafe.Offsetof(hipProperties{}.integrated),
		unsafe.Offsetof(hipProperties{}.arch),
	}, "[1472 288 396 1160]")
}

func kfdRoot() linuxRoot {
	root := fstest.MapFS{
		"dev/kfd":                  {},
		kfdNodes + "/0/properties": {Data: []byte("cpu_cores_count 16\ngfx_target_version 0\n")},
	}
	for node, version := range map[int]int{1: 110000, 2: 90010, 3: 110001, 10: 100306} {
		dir := fmt.Sprintf("%s/%d/", kfdNodes, node)
		root[dir+"properties"] = &fstest.MapFile{Data: fmt.Appendf(
			nil,
			"gfx_target_version %d\nlocation_id %d\ndomain 0\ndrm_render_minor %d\nunique_id %d\n",
			version,
			node<<8,
			128+node,
			255*node,
		)}
		root[dir+"mem_banks/0/properties"] = &fstest.MapFile{Data: []byte("size_in_bytes 1024\n")}
		// The container was not given the third card.
		if node != 3 {
			root[fmt.Sprint("dev/dri/renderD", 128+node)] = &fstest.MapFile{}
		}
	}
	return linuxRoot{root, func(string) error { return nil }}
}

func TestKFD(t *testing.T) {
	equal(t, "first card", readKFD(kfdRoot(), nil).Devices[0],
		"{0 AMD gfx1100 amd gpu 1024 gfx1100 {0000:01:00.0  }  0 }")
	for variables, want := range map[string]string{
		"":                             "[gfx1100/gpu gfx90a/gpu gfx1036/igpu]",
		"ROCR_VISIBLE_DEVICES=2,0,7,1": "[gfx1036/igpu gfx1100/gpu]",
		"ROCR_VISIBLE_DEVICES=":        "[]",
		"ROCR_VISIBLE_DEVICES=GPU-00000000000001fe":                         "[gfx90a/gpu]",
		"ROCR_VISIBLE_DEVICES=1,2 HIP_VISIBLE_DEVICES=1":                    "[gfx1036/igpu]",
		"CUDA_VISIBLE_DEVICES=1":                                            "[gfx90a/gpu]",
		"CUDA_VISIBLE_DEVICES=-1 HIP_VISIBLE_DEVICES=0":                     "[gfx1100/gpu]",
		"HSA_OVERRIDE_GFX_VERSION=11.0.1 HSA_OVERRIDE_GFX_VERSION_3=10.3.0": "[gfx1101/gpu gfx1101/gpu gfx1030/igpu]",
		"HSA_OVERRIDE_GFX_VERSION=gfx1030":                                  "[]",
		"HSA_OVERRIDE_GFX_VERSION=10.3.0 HIP_VISIBLE_DEVICES=2":             "[gfx1030/igpu]",
	} {
		values := map[string]string{}
		for entry := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(entry, "=")
			values[name] = value
		}
		var got []string
		for _, device := range readKFD(kfdRoot(), values).Devices {
			got = append(got, device.Target+"/"+string(device.Type))
		}
		equal(t, variables, got, want)
	}
	equal(t, "without the driver", readKFD(linuxRoot{StatFS: fstest.MapFS{}}, nil).State, Absent)
}

func TestAbsentDeniedAndMismatchedAreToldApart(t *testing.T) {
	const version = "proc/driver/nvidia/version"
	noDevice := Driver{API: CUDA, State: Ready, Library: "/usr/lib/libcuda.so.1", Problem: "no device"}
	radeon := readKFD(kfdRoot(), nil)
	for _, c := range []struct {
		name          string
		driver        Driver
		files, denied string
		wsl           bool
		state         State
		says          string
	}{
		{"no GPU", noDevice, "", "", false, Ready, "no device"},
		{"denied", noDevice, version + " dev/nvidiactl dev/nvidia0", "dev/nvidia0", false, Denied, "/dev/nvidia0"},
		{"one of two denied", noDevice, version + " dev/nvidiactl dev/nvidia0 dev/nvidia1", "dev/nvidia0", false, Ready, "no device"},
		{"container without nodes", noDevice, version, "", false, Denied, "/dev/nvidiactl is missing"},
		{"container without libraries", Driver{API: CUDA, State: Absent}, version, "", false, Absent, "driver 570.86.15"},
		{"Linux driver under WSL", noDevice, "dev/dxg usr/lib/wsl/lib/libcuda.so.1", "", true, Mismatched, "/usr/lib/libcuda.so.1 hides /usr/lib/wsl"},
		{"not in the render group", radeon, "dev/kfd dev/dri/renderD129", "dev/kfd", false, Denied, "/dev/kfd"},
		{"container without KFD", radeon, "dev/dri/renderD129", "", false, Denied, "/dev/kfd is missing"},
		{"only lavapipe is left", Driver{API: Vulkan, State: Ready, Devices: []Device{{Type: Software}}}, "dev/dri/renderD128", "dev/dri/renderD128", false, Ready, "renderD128"},
	} {
		root := fstest.MapFS{}
		for name := range strings.FieldsSeq(c.files) {
			root[name] = &fstest.MapFile{
				Data: []byte("NVRM version: NVIDIA UNIX x86_64 Kernel Module  570.86.15  Thu Jan 23\nGCC version: 12.2.0\n"),
			}
		}
		explain(
			&c.driver,
			linuxRoot{root, func(name string) error { return map[bool]error{true: fs.ErrPermission}[name == c.denied] }},
			c.wsl,
		)
		if c.driver.State != c.state || !strings.Contains(c.driver.Problem, c.says) {
			t.Errorf("%s: %+v", c.name, c.driver)
		}
	}
}

func TestVariablesThatDriversDoNotRead(t *testing.T) {
	for setting, want := range map[string]string{
		"GGML_VK_VISIBLE_DEVICES=2, 0": "[2 0]", "GGML_VK_VISIBLE_DEVICES=": "[]", "GGML_VK_VISIBLE_DEVICES=0,3": "[]",
		"ONEAPI_DEVICE_SELECTOR=level_zero:1,2": "[1 2]", "ONEAPI_DEVICE_SELECTOR=*:gpu;!level_zero:1": "[0 2]",
		"ONEAPI_DEVICE_SELECTOR=!opencl:*": "[0 1 2]", "ONEAPI_DEVICE_SELECTOR=opencl:cpu": "[]",
	} {
		name, value, _ := strings.Cut(setting, "=")
		driver := Driver{
			API:     map[byte]API{'G': Vulkan, 'O': LevelZero}[name[0]],
			State:   Ready,
			Devices: []Device{{Index: 0}, {Index: 1}, {Index: 2}},
		}
		hideDevices(&driver, map[string]string{name: value})
		var got []int
		for _, device := range driver.Devices {
			got = append(got, device.Index)
		}
		equal(t, setting, got, want)
		equal(t, setting+" is named", strings.Contains(driver.Problem, name), len(got) == 0)
	}
}

func TestOpenCLsVariablesAreReadAsGGMLReadsThem(t *testing.T) {
	for setting, want := range map[[2]string]string{
		{"", ""}: "[0 1 2 3]", {"2", ""}: "[2 3]", {"Intel", ""}: "[2 3]", {"2", "1"}: "[2 3]", {"Intel", "Arc"}: "[3]", {"", "3"}: "[3]",
		{"", "GeForce"}: "[1]", {"", "Arc"}: "[]", {"AMD", ""}: "[]", {"2", "2"}: "[]",
	} {
		driver := Driver{API: OpenCL, State: Ready, Devices: []Device{
			{Index: 0, Type: Software}, {Index: 1, Name: "GeForce", Platform: 1},
			{Index: 2, Name: "Iris", Platform: 2, Driver: "Intel"}, {Index: 3, Name: "Arc", Platform: 2, Driver: "Intel"},
		}}
		hideDevices(&driver, map[string]string{openCLPlatform: setting[0], openCLDeviceName: setting[1]})
		var got []int
		for _, device := range driver.Devices {
			got = append(got, device.Index)
		}
		equal(t, fmt.Sprint(setting), []any{got, strings.Contains(driver.Problem, "unset it")}, []any{want, len(got) == 0})
	}
}

func TestWhatAnOpenCLDeviceLacks(t *testing.T) {
	equal(t, "2.0", openCLLacks(2, "cl_khr_fp16"), "")
	equal(t, "3.0", openCLLacks(3, "cl_khr_fp16 cl_intel_subgroups"), "")
	equal(t, "no half floats", openCLLacks(2, ""), "half floats (cl_khr_fp16)")
	equal(t, "3.0 without subgroups", openCLLacks(3, "cl_khr_fp16"), "subgroups (cl_khr_subgroups)")
}

func TestNewestVersion(t *testing.T) {
	table := []byte(
		"\x00GLIBCXX_3.4.9\x00GLIBCXX_3.4.30\x00GLIBCXX_DEBUG_MESSAGE_LENGTH\x00GLIBCXX_3.4.4\x00CXXABI_1.3.13\x00CXXABI_TM_1\x00",
	)
	equal(t, "versions", []string{newestVersion(table, "GLIBCXX_"), newestVersion(table, "CXXABI_")}, "[3.4.30 1.3.13]")
}
