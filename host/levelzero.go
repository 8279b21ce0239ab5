package host

import (
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
)

var levelZeroRow = apiRow{
	api:     LevelZero,
	unix:    []string{"libze_loader.so.1"},
	windows: []string{"ze_loader.dll"},
	install: "Intel's GPU compute driver with the Level Zero loader",
	ask:     askLevelZero,
	hiding:  []string{oneAPISelector, "ZE_AFFINITY_MASK"},
	related: []string{"ONEAPI_*", "SYCL_*", "ZE_*", "ZES_*", "UR_*", "NEO*"},
	nodes:   []string{"dev/dri/renderD*", "dev/dxg"},
	steering: strings.Fields(
		"ZE_FLAT_DEVICE_HIERARCHY ZE_ENABLE_PCI_ID_DEVICE_ORDER ZE_ENABLE_ALT_DRIVERS ZE_ENABLE_NULL_DRIVER SYCL_DEVICE_ALLOWLIST SYCL_DEVICE_FILTER",
	),
	hide: func(driver *Driver, variables map[string]string) {
		if selector := variables[oneAPISelector]; selector != "" {
			driver.Devices = slices.DeleteFunc(
				driver.Devices,
				func(d Device) bool { return !oneAPISelects(selector, d.Index) },
			)
		}
	},
	Rules: drivers.Rules{Show: func(v drivers.View) []string {
		if !v.Hides {
			return nil
		}
		return []string{oneAPISelector + "=level_zero:" + v.List("")}
	}},
}

const oneAPISelector = "ONEAPI_DEVICE_SELECTOR"

// From ze_api.h.
const (
	zeTypeDeviceProperties = 3
	zeTypePCIProperties    = 0x10008
	zeTypeMemoryProperties = 7

	zeInitGPUOnly    = 1
	zeDeviceGPU      = 1
	zeFlagIntegrated = 1

	zeErrorUninitialized = 0x78000001
)

type zeHeader struct {
	structure uint32
	_         uintptr
}

type zeDeviceProperties struct {
	zeHeader
	deviceType, vendor, _, flags uint32
	_                            [64]byte
	uuid                         [16]byte
	name                         [256]byte
}

type zePCIProperties struct {
	zeHeader
	domain, bus, device, function uint32
	_                             [2]uint64
}

type zeMemoryProperties struct {
	zeHeader
	_    [3]uint32
	size uint64
	_    [256]byte
}

func askLevelZero(library dl.Library, driver *Driver) error {
	var initialise, getDrivers, getDevices, getProperties dl.Func
	if err := bind(library, driver, "zeInit", map[string]*dl.Func{
		"zeInit":                &initialise,
		"zeDriverGet":           &getDrivers,
		"zeDeviceGet":           &getDevices,
		"zeDeviceGetProperties": &getProperties,
	}); err != nil {
		return err
	}
	var drivers, handles [32]uintptr
	count := uint32(len(drivers))
	status := initialise.Int(zeInitGPUOnly)
	if status == 0 {
		status = getDrivers.Int(uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&drivers)))
	}
	switch status {
	case 0:
	case zeErrorUninitialized:
		return nil
	default:
		return levelZeroErrors.explain(driver, "starting it", status)
	}
	for _, zeDriver := range drivers[:min(count, 32)] {
		count = uint32(len(handles))
		if getDevices.Int(zeDriver, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&handles))) != 0 {
			continue
		}
		for _, handle := range handles[:min(count, 32)] {
			properties := zeDeviceProperties{zeHeader: zeHeader{structure: zeTypeDeviceProperties}}
			if getProperties.Int(handle, uintptr(unsafe.Pointer(&properties))) == 0 && properties.deviceType == zeDeviceGPU {
				driver.Devices = append(driver.Devices, levelZeroDevice(library, len(driver.Devices), handle, &properties))
			}
		}
	}
	return nil
}

func levelZeroDevice(library dl.Library, index int, handle uintptr, properties *zeDeviceProperties) Device {
	device := Device{
		Index: index, Name: dl.Text(properties.name[:]), Vendor: vendorNames[properties.vendor],
		Type: gpuType(properties.flags&zeFlagIntegrated != 0), Identity: Identity{UUID: formatUUID(properties.uuid)},
	}
	pci := zePCIProperties{zeHeader: zeHeader{structure: zeTypePCIProperties}}
	getPCI := library.Func("zeDevicePciGetPropertiesExt")
	if getPCI != 0 && getPCI.Int(handle, uintptr(unsafe.Pointer(&pci))) == 0 {
		device.PCI = formatPCI(pci.domain, pci.bus, pci.device, pci.function)
	}
	memory := zeMemoryProperties{zeHeader: zeHeader{structure: zeTypeMemoryProperties}}
	one := uint32(1)
	get := library.Func("zeDeviceGetMemoryProperties")
	if get != 0 && get.Int(handle, uintptr(unsafe.Pointer(&one)), uintptr(unsafe.Pointer(&memory))) == 0 {
		device.Memory = memory.size
	}
	return device
}

// oneAPISelects reads terms such as "level_zero:0,1;!level_zero:1". SYCL reaches the same GPUs through OpenCL.
func oneAPISelects(selector string, index int) bool {
	accepted := false
	anyAccepting := false
	for term := range strings.SplitSeq(strings.ToLower(selector), ";") {
		term, discards := strings.CutPrefix(strings.TrimSpace(term), "!")
		backend, devices, _ := strings.Cut(term, ":")
		matches := (backend == "*" || backend == "level_zero" || backend == "opencl" && !discards) &&
			slices.ContainsFunc(strings.Split(devices, ","), func(device string) bool {
				device, _, _ = strings.Cut(strings.TrimSpace(device), ".")
				return device == "*" || device == "gpu" || device == strconv.Itoa(index)
			})
		if discards && matches {
			return false
		}
		accepted = accepted || matches
		anyAccepting = anyAccepting || !discards
	}
	return accepted || !anyAccepting
}
