package host

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"

	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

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
	state = append(state, memo.Stamp(filepath.Join(system, "DriverStore", "FileRepository")))
	for _, row := range apis {
		for _, name := range row.windows {
			state = append(state, memo.Stamp(filepath.Join(system, name)))
		}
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
