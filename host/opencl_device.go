package host

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

func clInfo[T any](getInfo dl.Func, object, what uintptr) *T {
	value := new(T)
	getInfo.Call(object, what, unsafe.Sizeof(*value), uintptr(unsafe.Pointer(value)), 0)
	return value
}

func clText(getInfo dl.Func, object, what uintptr) string {
	return dl.Text(clInfo[[16 << 10]byte](getInfo, object, what)[:])
}

func openCLDevice(getInfo dl.Func, index int, handle uintptr) Device {
	device := Device{
		Index:  index,
		Name:   clText(getInfo, handle, clDeviceName),
		Vendor: vendorNames[*clInfo[uint32](getInfo, handle, clDeviceVendorID)],
		Type: gpuType(
			*clInfo[uint32](getInfo, handle, clDeviceUnifiedMemory) != 0,
		),
		Memory: *clInfo[uint64](getInfo, handle, clDeviceMemory),
	}
	// Qualcomm's drivers report no PCI vendor.
	if strings.Contains(device.Name+clText(getInfo, handle, clDeviceVersion), "Adreno") ||
		strings.Contains(device.Name, "Qualcomm") {
		device.Vendor = "qualcomm"
	}
	if *clInfo[uint64](getInfo, handle, clDeviceType)&clTypeGPU == 0 {
		device.Type = Software
	}
	extensions := clText(getInfo, handle, clDeviceExtensions)
	if hasWord(extensions, "cl_khr_pci_bus_info") {
		pci := clInfo[[4]uint32](getInfo, handle, clDevicePCIBusInfo)
		device.PCI = formatPCI(pci[0], pci[1], pci[2], pci[3])
	}
	if hasWord(extensions, "cl_khr_device_uuid") {
		device.UUID = formatUUID(*clInfo[[16]byte](getInfo, handle, clDeviceUUID))
	}
	if lacking := openCLLacks(openCLCMajor(getInfo, handle), extensions); lacking != "" {
		device.Unfit = fmt.Sprintf("it lacks %s, which ggml needs; update its driver, if there is a newer one", lacking)
	}
	return device
}

// openCLCMajor returns the newest major version of the language. Since OpenCL 3.0 the plain question may give an older one.
func openCLCMajor(getInfo dl.Func, handle uintptr) (major uint32) {
	type nameVersion struct {
		version uint32
		_       [64]byte
	}
	_, _ = fmt.Sscanf(clText(getInfo, handle, clDeviceCVersion), "OpenCL C %d", &major)
	for _, entry := range clInfo[[32]nameVersion](getInfo, handle, clDeviceAllCVersions) {
		major = max(major, entry.version>>22)
	}
	return major
}

// openCLLacks names the first of the demands of ggml's backend that a device does not meet.
func openCLLacks(major uint32, extensions string) string {
	switch {
	case major < 2:
		return "OpenCL C 2.0"
	case !strings.Contains(extensions, "cl_khr_fp16"):
		return "half floats (cl_khr_fp16)"
	case major == 3 && !strings.Contains(extensions, "cl_khr_subgroups") && !strings.Contains(extensions, "cl_intel_subgroups"):
		return "subgroups (cl_khr_subgroups)"
	}
	return ""
}
