package loader_test

import (
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// withDevices is the laptop with one driver, which reports these devices.
func withDevices(t *testing.T, api host.API, devices ...host.Device) *host.Description {
	h := described(t, "laptop")
	for i := range devices {
		devices[i].Index = i
	}
	h.Drivers = []host.Driver{{API: api, State: host.Ready, Devices: devices}}
	return h
}

func variablesOf(t *testing.T, h *host.Description) []string {
	t.Helper()
	variables, err := loader.Variables(wholeIndex(t, matrix.LinuxX64), h)
	must(t, err)
	return variables
}

func TestNarrowingKeepsTheBetterOfTwoDrivers(t *testing.T) {
	radeon := func(driver string) host.Device {
		return host.Device{
			Name:     "Radeon",
			Vendor:   "amd",
			Type:     host.Discrete,
			Driver:   driver,
			Identity: host.Identity{UUID: "1"},
		}
	}
	unfit := host.Device{Name: "Haswell", Vendor: "intel", Type: host.Integrated, Unfit: "it has no 16-bit storage"}
	for want, devices := range map[string][]host.Device{
		"[]":                          {radeon("amdvlk"), radeon("radv")},
		"[GGML_VK_VISIBLE_DEVICES=2]": {radeon("dozen"), radeon("amdvlk"), radeon("radv"), unfit},
		"[GGML_VK_VISIBLE_DEVICES=1]": {radeon("dozen"), radeon(""), unfit},
	} {
		equal(t, "variables", variablesOf(t, withDevices(t, host.Vulkan, devices...)), want)
	}
}

func TestOpenCLIsLedToThePlatformOfItsCard(t *testing.T) {
	nvidia := host.Device{Name: "GeForce", Vendor: "nvidia", Type: host.Discrete}
	iris := host.Device{Name: "Iris", Vendor: "intel", Type: host.Integrated, Platform: 1}
	arc := host.Device{Name: "Arc", Vendor: "intel", Type: host.Discrete, Platform: 2}
	adreno := host.Device{Name: "Adreno", Vendor: "qualcomm", Type: host.Integrated, Driver: "QUALCOMM", Platform: 1}
	layered := adreno
	old := iris
	layered.Driver = "OpenCLOn12"
	layered.Platform = 0
	layered.Unfit = "it lacks OpenCL C 2.0"
	old.Unfit = "it lacks subgroups"
	for _, c := range []struct {
		devices []host.Device
		want    string
	}{
		{[]host.Device{nvidia, iris}, "[GGML_OPENCL_PLATFORM=1]"},
		{[]host.Device{nvidia, iris, arc}, "[GGML_OPENCL_PLATFORM=2]"},
		{[]host.Device{layered, adreno}, "[GGML_OPENCL_PLATFORM=1]"},
		{[]host.Device{nvidia, old, iris}, "[GGML_OPENCL_PLATFORM= GGML_OPENCL_DEVICE=2]"},
	} {
		equal(t, "variables", variablesOf(t, withDevices(t, host.OpenCL, c.devices...)), c.want)
	}
	users := withDevices(t, host.OpenCL, iris)
	users.Variables = map[string]string{"GGML_OPENCL_PLATFORM": "Intel"}
	equal(t, "beside the user's own", variablesOf(t, users), "[]")
}

func TestWhatADriverWasFoundWithReachesItsBackend(t *testing.T) {
	h := withDevices(t, host.Vulkan, host.Device{Name: "Radeon", Type: host.Discrete})
	h.Drivers[0].Environment = []string{"NO_OVERLAY=1"}
	h.Drivers[0].Notice = "an overlay crashes"
	choice, err := loader.Choose(wholeIndex(t, matrix.LinuxX64), h)
	must(t, err)
	equal(t, "choice", []any{variablesOf(t, h), choice.Notices}, "[[NO_OVERLAY=1] [an overlay crashes]]")
}

func TestAnUnfitDeviceIsNeverFetchedFor(t *testing.T) {
	for fault, says := range map[string]string{"old": "Vulkan 1.1.0", "no-16-bit": "16-bit storage"} {
		m := newMachine(t, "", ada)
		t.Setenv("VK_STANDIN_FAULT", fault)
		r := run(t, 0, "pick", m.gpuRelease())
		equal(t, "chosen", r.Chosen, "[cpu]")
		wantRejection(t, r.Rejected, matrix.Vulkan, loader.ReasonUnfitDevice, "Ada", says)
	}
}

func TestCUDAsVariablesRuleCodeOut(t *testing.T) {
	h := described(t, "laptop")
	h.Variables = map[string]string{"CUDA_DISABLE_PTX_JIT": "1"}
	driverOf(h, host.CUDA).Devices[0].Target = "sm_90"
	choice, err := loader.Choose(wholeIndex(t, matrix.LinuxX64), h)
	must(t, err)
	wantRejection(t, choice.Rejected, matrix.CUDA12, loader.ReasonNoGPUCode, "CUDA_DISABLE_PTX_JIT")
}

func TestMetalOnAnIntelMacWaitsToBeAskedFor(t *testing.T) {
	parts := []bundles.Part{
		{Kind: bundles.KindCore},
		{Kind: bundles.KindLevel, Level: "x64"},
		{Kind: bundles.KindBackend, Backend: matrix.Metal},
	}
	for i := range parts {
		parts[i].Platform = matrix.OSXX64
		parts[i].ID = release.PartID(parts[i])
	}
	index, err := release.Assemble(bundles.Index{}, parts)
	must(t, err)
	for _, c := range []struct {
		gpu, chosen string
		options     []loader.Option
	}{
		{"AMD Radeon Pro 5500M", "cpu", nil},
		{"Apple M2", "metal cpu", nil},
		{"AMD Radeon Pro 5500M", "metal cpu", []loader.Option{loader.Prefer("metal")}},
		{"AMD Radeon Pro 5500M", "metal cpu", []loader.Option{loader.RequireGPU()}},
	} {
		h := withDevices(t, host.Metal, host.Device{Name: c.gpu, Type: host.Discrete})
		h.Platform = matrix.OSXX64
		choice, err := loader.Choose(index, h, c.options...)
		must(t, err)
		equal(t, c.gpu, choice.Chosen, strings.Fields(c.chosen))
		if c.chosen == "cpu" {
			wantRejection(t, choice.Rejected, matrix.Metal, loader.ReasonOutranked, "Intel Mac", "GGMLPACK_BACKEND=metal")
		}
	}
}
