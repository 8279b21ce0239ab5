package host

import (
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
	"github.com/ggmlpack/ggmlpack/matrix"
)

var metalRow = apiRow{
	api: Metal, darwin: []string{"/System/Library/Frameworks/Metal.framework/Metal"}, install: "macOS", ask: askMetal,
	// Under Rosetta, an osx-x64 program sees Apple's own GPU.
	Rules: drivers.Rules{Shuns: func(platform matrix.Platform, name string) string {
		if platform != matrix.OSXX64 || isAppleSilicon(Device{Name: name}) {
			return ""
		}
		return "ggml's Metal backend is made for Apple silicon, and on an Intel Mac it is often slower than the CPU, or wrong"
	}},
}

func isAppleSilicon(device Device) bool { return strings.HasPrefix(device.Name, "Apple M") }

func askMetal(library dl.Library, driver *Driver) error {
	var copyAll, selector, message dl.Func
	if err := bind(library, driver, "MTLCopyAllDevices", map[string]*dl.Func{
		"MTLCopyAllDevices": &copyAll, "sel_registerName": &selector, "objc_msgSend": &message,
	}); err != nil {
		return err
	}
	send := func(object uintptr, name string, argument uintptr) uintptr {
		return message.Call(object, selector.WithText(name), argument)
	}
	devices := copyAll.Call()
	for i := range send(devices, "count", 0) {
		device := send(devices, "objectAtIndex:", i)
		driver.Devices = append(driver.Devices, Device{
			Index: int(i), Name: dl.String(send(send(device, "name", 0), "UTF8String", 0)),
			Type:   gpuType(byte(send(device, "hasUnifiedMemory", 0)) != 0),
			Memory: uint64(send(device, "recommendedMaxWorkingSetSize", 0)),
		})
	}
	return nil
}
