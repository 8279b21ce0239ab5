package memo

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

func identity(fs.FileInfo) uint64 { return 0 }

// displayAdapters is GUID_DISPLAY_DEVICE_ARRIVAL.
var displayAdapters = windows.GUID{
	Data1: 0x1ca05180,
	Data2: 0xa699,
	Data3: 0x450a,
	Data4: [8]byte{0x9a, 0x0c, 0xde, 0x4f, 0xbe, 0x3d, 0xdd, 0x89},
}

func systemState() []string {
	state, _ := windows.CM_Get_Device_Interface_List("", &displayAdapters, windows.CM_GET_DEVICE_INTERFACE_LIST_PRESENT)
	system, _ := windows.GetSystemDirectory()
	for _, name := range []string{`DriverStore\FileRepository`, "nvcuda.dll", "vulkan-1.dll", "OpenCL.dll", "ze_loader.dll", "amdhip64_6.dll", "amdhip64_7.dll"} {
		state = append(state, Stamp(filepath.Join(system, name)))
	}
	// Adapters get new LUIDs at each boot.
	const path = `SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters`
	if key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE); err == nil {
		boot, _, _ := key.GetIntegerValue("BootId")
		state = append(state, fmt.Sprint(boot))
		_ = key.Close()
	}
	return append(state, os.Getenv("PATH"))
}
