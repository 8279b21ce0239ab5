package host

import (
	"strings"
	"unsafe"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
)

var openCLRow = apiRow{
	api:             OpenCL,
	unix:            []string{"libOpenCL.so.1", "libOpenCL.so"},
	windows:         []string{"OpenCL.dll"},
	install:         "the OpenCL loader and the GPU's OpenCL driver",
	ask:             askOpenCL,
	files:           drivers.OpenCLFiles,
	related:         []string{"OCL_*", "OPENCL_*", "RUSTICL_*"},
	vendorLibraries: drivers.OpenCLDrivers,
	nodes:           []string{"dev/dri/renderD*"},
	hiding: []string{
		openCLPlatform,
		openCLDeviceName,
		"OCL_ICD_VENDORS",
		"OPENCL_VENDOR_PATH",
		"GPU_DEVICE_ORDINAL",
	},
	hide: hideOpenCLDevices,
	steering: strings.Fields(
		"OCL_ICD_FILENAMES OCL_ICD_PLATFORM_SORT OCL_ICD_DEFAULT_PLATFORM OPENCL_LAYERS RUSTICL_ENABLE RUSTICL_FEATURES",
	),
	// ggml's OpenCL backend is the one written for Adreno.
	Rules: drivers.Rules{
		BestFor:     "qualcomm",
		NoSDK:       true,
		KernelCache: "GGML_OPENCL_KERNEL_CACHE_DIR",
		Twins:       true,
		OnePlatform: true,
		Show:        showOpenCL,
		Unfit: func(name, vendor string, software bool) string {
			if !software && (vendor == "qualcomm" || vendor == "intel") {
				return ""
			}
			return "ggml's OpenCL backend takes only Adreno and Intel GPUs, not " + name
		},
	},
}

// From cl.h and cl_ext.h.
const (
	clPlatformName   = 0x902
	clPlatformVendor = 0x903

	clDeviceType          = 0x1000
	clDeviceVendorID      = 0x1001
	clDeviceMemory        = 0x101f
	clDeviceName          = 0x102b
	clDeviceVersion       = 0x102f
	clDeviceExtensions    = 0x1030
	clDeviceUnifiedMemory = 0x1035
	clDeviceCVersion      = 0x103d
	clDeviceAllCVersions  = 0x1066
	clDeviceUUID          = 0x106a
	clDevicePCIBusInfo    = 0x410f

	clTypeGPU          = 4
	clTypeAll          = 0xffffffff
	clPlatformNotFound = -1001
)

func askOpenCL(library dl.Library, driver *Driver) error {
	var getPlatforms, getDevices, getInfo dl.Func
	if err := bind(library, driver, "clGetPlatformIDs", map[string]*dl.Func{
		"clGetPlatformIDs": &getPlatforms, "clGetDeviceIDs": &getDevices, "clGetDeviceInfo": &getInfo,
	}); err != nil {
		return err
	}
	var platforms, handles [32]uintptr
	var count uint32
	status := getPlatforms.Int(32, uintptr(unsafe.Pointer(&platforms)), uintptr(unsafe.Pointer(&count)))
	if status == clPlatformNotFound {
		return nil
	} else if status != 0 {
		return openCLErrors.explain(driver, "clGetPlatformIDs", status)
	}
	for number, platform := range platforms[:min(count, 32)] {
		var name string
		if describe := library.Func("clGetPlatformInfo"); describe != 0 {
			name = clText(describe, platform, clPlatformName) + ", " + clText(describe, platform, clPlatformVendor)
		}
		status := getDevices.Int(platform, clTypeAll, 32, uintptr(unsafe.Pointer(&handles)),
			uintptr(unsafe.Pointer(&count)))
		if status != 0 {
			continue
		}
		for _, handle := range handles[:min(count, 32)] {
			device := openCLDevice(getInfo, len(driver.Devices), handle)
			device.Driver = name
			device.Platform = number
			driver.Devices = append(driver.Devices, device)
		}
	}
	return nil
}
