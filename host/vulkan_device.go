package host

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

// vulkanDrivers names the values of VkDriverId that can share a card with another.
var vulkanDrivers = map[uint32]string{
	1:  "amd",
	2:  "amdvlk",
	3:  "radv",
	4:  "nvidia",
	5:  "intel",
	6:  "anv",
	8:  "qualcomm",
	14: "moltenvk",
	18: "turnip",
	23: "dozen",
	24: "nvk",
}

// vulkanPreference is ggml's order among the drivers of one card. Any other driver stands at "".
var vulkanPreference = []string{
	"radv",
	"amdvlk",
	"amd",
	"anv",
	"intel",
	"nvidia",
	"nvk",
	"qualcomm",
	"turnip",
	"moltenvk",
	"",
	"dozen",
}

func formatVulkanVersion(version uint32) string {
	return fmt.Sprintf("%d.%d.%d", version>>22&0x7f, version>>12&0x3ff, version&0xfff)
}

func (vk vulkanFuncs) device(index int, handle uintptr) Device {
	pci := &vkPCIBusInfo{vkHeader: vkHeader{structure: vkTypePCIBusInfo}}
	ids := &vkIDProperties{vkHeader: vkHeader{structure: vkTypeIDProperties}}
	maker := &vkDriverProperties{vkHeader: vkHeader{vkTypeDriverProperties, unsafe.Pointer(ids)}}
	properties := &vkProperties2{vkHeader: vkHeader{vkTypeProperties2, unsafe.Pointer(maker)}}
	if vk.hasExtension(handle, "VK_EXT_pci_bus_info") {
		ids.next = unsafe.Pointer(pci)
	}
	vk.properties.Call(handle, uintptr(unsafe.Pointer(properties)))
	device := Device{
		Index:  index,
		Name:   dl.Text(properties.name[:]),
		Vendor: vendorNames[properties.vendor],
		Driver: vulkanDrivers[maker.id],
		Type:   gpuType(properties.deviceType != vkDeviceDiscrete),
		Unfit:  vk.unfit(handle, properties.apiVersion),
	}
	// MoltenVK may give two GPUs one UUID.
	if device.Driver != "moltenvk" {
		device.UUID = formatUUID(ids.uuid)
	}
	// Windows' own rasteriser reaches Vulkan through a layer that calls it a GPU.
	if properties.deviceType == vkDeviceCPU || properties.vendor == 0x1414 {
		device.Type = Software
	}
	if ids.next != nil {
		device.PCI = formatPCI(pci.domain, pci.bus, pci.device, pci.function)
	}
	if ids.luidValid != 0 {
		device.LUID = formatLUID(ids.luid)
	}
	var memory vkMemoryProperties
	vk.memory.Call(handle, uintptr(unsafe.Pointer(&memory)))
	for _, heap := range memory.heaps[:min(memory.heapCount, 16)] {
		if heap.flags&vkHeapDeviceLocal != 0 {
			device.Memory = max(device.Memory, heap.size)
		}
	}
	return device
}

// unfit asks for what ggml's backend demands of a device.
func (vk vulkanFuncs) unfit(handle uintptr, version uint32) string {
	if version != 0 && version < vkVersion12 {
		return fmt.Sprintf("it offers Vulkan %s, and ggml needs 1.2; update its driver, if there is a newer one",
			formatVulkanVersion(version))
	}
	if vk.features == 0 {
		return ""
	}
	storage := &vkVulkan11Features{vkHeader: vkHeader{structure: vkTypeVulkan11Features}}
	vk.features.Call(handle,
		uintptr(unsafe.Pointer(&vkFeatures2{vkHeader: vkHeader{vkTypeFeatures2, unsafe.Pointer(storage)}})))
	if storage.storageBuffer16BitAccess == 0 {
		return "it has no 16-bit storage, which ggml needs; update its driver, if there is a newer one"
	}
	return ""
}

func (vk vulkanFuncs) hasExtension(handle uintptr, name string) bool {
	var count uint32
	if vk.extensions.Int(handle, 0, uintptr(unsafe.Pointer(&count)), 0) < 0 || count == 0 {
		return false
	}
	list := make([][260]byte, count)
	vk.extensions.Call(handle, 0, uintptr(unsafe.Pointer(&count)), uintptr(unsafe.Pointer(&list[0])))
	return slices.ContainsFunc(list, func(entry [260]byte) bool { return dl.Text(entry[:256]) == name })
}

// open makes a logical device with one queue, and leaves it to the end of the child process.
func (vk vulkanFuncs) open(handle uintptr) int {
	priority := float32(1)
	info := &vkDeviceCreateInfo{vkHeader: vkHeader{structure: vkTypeDeviceCreateInfo}, queueCount: 1,
		queues: &vkQueueCreateInfo{vkHeader: vkHeader{structure: vkTypeQueueCreateInfo}, count: 1, priorities: &priority}}
	var device uintptr
	return vk.createDevice.Int(handle, uintptr(unsafe.Pointer(info)), 0, uintptr(unsafe.Pointer(&device)))
}
