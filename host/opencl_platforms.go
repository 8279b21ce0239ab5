package host

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
)

// ggml's OpenCL backend uses one platform: the first with a GPU, unless these say otherwise.
const openCLPlatform, openCLDeviceName = "GGML_OPENCL_PLATFORM", "GGML_OPENCL_DEVICE"

func showOpenCL(v drivers.View) []string {
	switch {
	case v.Variables[openCLPlatform] != "" || v.Variables[openCLDeviceName] != "":
		return nil
	case len(v.Shown) == 1 && v.HidesOnPlatform:
		// Beside a platform's number, a device's number would only choose the default device.
		return []string{openCLPlatform + "=", openCLDeviceName + "=" + v.List("")}
	}
	return []string{openCLPlatform + "=" + strconv.Itoa(v.Platform)}
}

// hideOpenCLDevices reads the two variables as ggml does. Each is a number, or a piece of a name.
func hideOpenCLDevices(driver *Driver, variables map[string]string) {
	platformText := variables[openCLPlatform]
	deviceText := variables[openCLDeviceName]
	all := driver.Devices
	if len(all) == 0 || platformText == "" && deviceText == "" {
		return
	}
	platformNumber, platformErr := strconv.Atoi(strings.TrimSpace(platformText))
	deviceNumber, deviceErr := strconv.Atoi(strings.TrimSpace(deviceText))
	first := slices.IndexFunc(all, func(d Device) bool {
		if platformText == "" {
			return d.Type != Software
		}
		return platformErr == nil && d.Platform == platformNumber ||
			platformErr != nil && strings.Contains(d.Driver, platformText)
	})
	if first < 0 && platformText != "" {
		driver.Devices = nil
		driver.Problem = fmt.Sprintf("%s=%s names no platform that has a device; unset it", openCLPlatform, platformText)
		return
	}
	driver.Devices = slices.DeleteFunc(
		slices.Clone(all),
		func(d Device) bool { return d.Platform != all[max(first, 0)].Platform },
	)
	if deviceText == "" || platformErr == nil && deviceErr == nil && deviceNumber < len(driver.Devices) {
		return
	}
	among := driver.Devices
	if deviceErr == nil && platformErr != nil {
		among = all
	}
	i := slices.IndexFunc(among, func(d Device) bool {
		return deviceErr == nil && platformErr != nil && d.Index == deviceNumber ||
			deviceErr != nil && strings.Contains(d.Name, deviceText)
	})
	if i < 0 {
		driver.Devices = nil
		driver.Problem = fmt.Sprintf("%s=%s names no device; unset it", openCLDeviceName, deviceText)
		return
	}
	driver.Devices = among[i : i+1]
}
