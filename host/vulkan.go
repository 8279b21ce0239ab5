package host

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
)

var vulkanRow = apiRow{
	api:             Vulkan,
	unix:            []string{"libvulkan.so.1", "libvulkan.so"},
	windows:         []string{"vulkan-1.dll"},
	darwin:          []string{"/usr/local/lib/libvulkan.1.dylib", "/opt/homebrew/lib/libvulkan.1.dylib"},
	install:         "the Vulkan loader and the GPU's Vulkan driver",
	ask:             askVulkan,
	interview:       interviewVulkan,
	files:           drivers.VulkanFiles,
	vendorLibraries: drivers.VulkanDrivers,
	hiding: strings.Fields(
		vulkanVisible + ` VK_DRIVER_FILES VK_ICD_FILENAMES VK_LOADER_DRIVERS_SELECT VK_LOADER_DRIVERS_DISABLE
		VK_LOADER_VENDOR_ID_FILTER VK_LOADER_DEVICE_ID_FILTER VK_LOADER_DRIVER_ID_FILTER MESA_VK_DEVICE_SELECT DRI_PRIME __VK_LAYER_NV_optimus`,
	),
	steering: strings.Fields(`VK_ADD_* VK_LOADER_* VK_LAYER_PATH VK_IMPLICIT_LAYER_PATH VK_INSTANCE_LAYERS
		MESA_VK_* __NV_PRIME_RENDER_OFFLOAD AMD_VULKAN_ICD`),
	related:  strings.Fields("VK_* __VK_* MESA_* DRI_* RADV_* XDG_DATA_* XDG_CONFIG_* DISPLAY WAYLAND_DISPLAY"),
	indirect: drivers.NamedByVulkanFiles,
	hide:     hideVulkanDevices,
	nodes:    []string{"dev/dri/renderD*", "dev/nvidiactl"},
	Rules: drivers.Rules{
		SoftwareBy: vulkanVisible,
		Describes:  true,
		Twins:      true,
		Preference: vulkanPreference,
		NoSDK:      true,
		HideAll:    vulkanVisible + "=,",
		Show: func(v drivers.View) []string {
			if _, listed := v.Variables[vulkanVisible]; !listed && !v.Hides && !v.Software {
				return nil
			}
			return []string{vulkanVisible + "=" + v.List("")}
		},
	},
}

const vulkanVisible = "GGML_VK_VISIBLE_DEVICES"

func hideVulkanDevices(driver *Driver, variables map[string]string) {
	list, listed := variables[vulkanVisible]
	if !listed {
		return
	}
	all := driver.Devices
	driver.Devices = nil
	for entry := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		i, err := strconv.Atoi(entry)
		if err != nil {
			break
		}
		if i < 0 || i >= len(all) {
			driver.Devices = nil
			driver.Problem = fmt.Sprintf("GGML_VK_VISIBLE_DEVICES names device %d, but %d were found, numbered from 0",
				i, len(all))
			return
		}
		driver.Devices = append(driver.Devices, all[i])
	}
}

type vulkanFuncs struct{ create, enumerate, properties, features, memory, extensions, createDevice dl.Func }

func askVulkan(library dl.Library, driver *Driver) error {
	return listVulkanDevices(library, driver, false)
}

// openVulkanDevices also opens each device, which brings the whole of every layer into play.
func openVulkanDevices(library dl.Library, driver *Driver) error {
	return listVulkanDevices(library, driver, true)
}

func listVulkanDevices(library dl.Library, driver *Driver, open bool) error {
	var vk vulkanFuncs
	getVersion := library.Func("vkEnumerateInstanceVersion")
	if getVersion == 0 && library.Func("vkCreateInstance") != 0 {
		return errors.New(
			"it offers Vulkan 1.0 and ggml needs 1.2; update the Vulkan loader, which on Windows comes with the GPU's driver",
		)
	}
	if err := bind(library, driver, "vkCreateInstance", map[string]*dl.Func{
		"vkCreateInstance": &vk.create, "vkEnumeratePhysicalDevices": &vk.enumerate,
		"vkGetPhysicalDeviceProperties2": &vk.properties, "vkGetPhysicalDeviceMemoryProperties": &vk.memory,
		"vkEnumerateDeviceExtensionProperties": &vk.extensions,
	}); err != nil {
		return err
	}
	vk.features = library.Func("vkGetPhysicalDeviceFeatures2")
	vk.createDevice = library.Func("vkCreateDevice")
	var version, count uint32
	getVersion.Call(uintptr(unsafe.Pointer(&version)))
	driver.Version = formatVulkanVersion(version)
	if version < vkVersion12 {
		return fmt.Errorf("it offers Vulkan %s and ggml needs 1.2; update the Vulkan loader", driver.Version)
	}
	// The instance is made as ggml makes its own, so that both number the devices alike.
	info := vkInstanceCreateInfo{
		vkHeader:    vkHeader{structure: vkTypeInstanceCreateInfo},
		application: &vkApplicationInfo{vkHeader: vkHeader{structure: vkTypeApplicationInfo}, apiVersion: version},
	}
	if runtime.GOOS == "darwin" {
		name := dl.CString("VK_KHR_portability_enumeration")
		info.flags = vkPortability
		info.extensionCount = 1
		info.extensions = &name
	}
	var instance uintptr
	status := vk.create.Int(uintptr(unsafe.Pointer(&info)), 0, uintptr(unsafe.Pointer(&instance)))
	var handles [64]uintptr
	if status == 0 {
		count = uint32(len(handles))
		status = vk.enumerate.Int(instance, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&handles)))
	}
	switch {
	case status == vkErrorIncompatibleDriver || status == vkErrorInitializationFailed:
		// This is how the loader says that none of the installed drivers found its hardware.
		return nil
	case status < 0:
		return vulkanErrors.explain(driver, "listing the devices", status)
	}
	for i, handle := range handles[:count] {
		driver.Devices = append(driver.Devices, vk.device(i, handle))
		if !open || vk.createDevice == 0 || driver.Devices[i].Unfit != "" {
			continue
		}
		if status := vk.open(handle); status < 0 {
			return vulkanErrors.explain(driver, "opening "+driver.Devices[i].Name, status)
		}
	}
	return nil
}
