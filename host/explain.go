package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

var visibilityVariables = map[API][]string{
	CUDA:      {"CUDA_VISIBLE_DEVICES"},
	HIP:       {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"},
	Vulkan:    {"GGML_VK_VISIBLE_DEVICES"},
	LevelZero: {"ONEAPI_DEVICE_SELECTOR", "ZE_AFFINITY_MASK"},
}

// hideDevices applies the variables that ggml and SYCL read. The drivers have applied their own.
func hideDevices(driver *Driver, variables map[string]string) {
	if driver.State != Ready {
		return
	}
	if list, ok := variables["GGML_VK_VISIBLE_DEVICES"]; ok && driver.API == Vulkan {
		all := driver.Devices
		driver.Devices = nil
		for entry := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
			i, err := strconv.Atoi(entry)
			if err != nil {
				break
			}
			if i < 0 || i >= len(all) {
				driver.Devices = nil
				driver.Problem = fmt.Sprintf("GGML_VK_VISIBLE_DEVICES names device %d, but %d were found, numbered from 0", i, len(all))
				return
			}
			driver.Devices = append(driver.Devices, all[i])
		}
	}
	if selector := variables["ONEAPI_DEVICE_SELECTOR"]; selector != "" && driver.API == LevelZero {
		driver.Devices = slices.DeleteFunc(driver.Devices, func(d Device) bool { return !oneAPISelects(selector, d.Index) })
	}
	if len(driver.Devices) > 0 {
		return
	}
	driver.Problem = fmt.Sprintf("the %s driver reports no device", driver.API)
	for _, name := range visibilityVariables[driver.API] {
		if value, ok := variables[name]; ok {
			driver.Problem += fmt.Sprintf("; %s=%s may hide some", name, value)
		}
	}
}

// oneAPISelects reads terms such as "level_zero:0,1;!level_zero:1". SYCL reaches the same GPUs through OpenCL.
func oneAPISelects(selector string, index int) bool {
	accepted, anyAccepting := false, false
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
		accepted, anyAccepting = accepted || matches, anyAccepting || !discards
	}
	return accepted || !anyAccepting
}

// linuxRoot is the file system of a Linux machine.
type linuxRoot struct {
	fs.FS
	// usable tells whether this user may read and write a device node, without opening it.
	usable func(name string) error
}

func rootFolder(dir string) linuxRoot {
	return linuxRoot{os.DirFS(dir), func(name string) error { return mayReadAndWrite(filepath.Join(dir, name)) }}
}

var deviceNodes = map[API][]string{
	CUDA:      {"dev/nvidiactl", "dev/nvidia-uvm", "dev/nvidia[0-9]*", "dev/nvmap", "dev/dxg"},
	HIP:       {"dev/kfd", "dev/dri/renderD*"},
	Vulkan:    {"dev/dri/renderD*", "dev/nvidiactl"},
	LevelZero: {"dev/dri/renderD*"},
	OpenCL:    {"dev/dri/renderD*"},
}

// explain tells a GPU that is absent from one that is denied or has the wrong library, which drivers report alike.
func explain(driver *Driver, root linuxRoot, wsl bool) {
	if driver.API == CUDA {
		data, _ := fs.ReadFile(root, "proc/driver/nvidia/version")
		firstLine, _, _ := strings.Cut(string(data), "\n")
		for word := range strings.FieldsSeq(firstLine) {
			if strings.Contains(word, ".") && strings.Trim(word, "0123456789.") == "" {
				driver.Release = word
				break
			}
		}
	}
	if driver.State == Absent && driver.Release != "" {
		driver.Problem = fmt.Sprintf("the kernel runs NVIDIA driver %s, but libcuda.so.1 is not on the library path; install the driver's compute libraries, or start the container with the GPU", driver.Release)
	}
	// The topology is readable by all, so for HIP a list of devices proves nothing.
	working := driver.API != HIP && slices.ContainsFunc(driver.Devices, func(d Device) bool { return d.Type != Software })
	if working || driver.State != Ready && driver.State != Failed {
		return
	}
	if node := root.deniedNode(driver.API); node != "" {
		driver.Problem = fmt.Sprintf("this user may not open /%s; join the group that owns it, or give the container access to it", node)
		if driver.API == HIP {
			driver.Devices = nil
		}
		if len(driver.Devices) == 0 {
			driver.State = Denied
		}
		return
	}
	switch {
	case driver.API == HIP && root.lacks("dev/kfd"):
		driver.State, driver.Devices = Denied, nil
		driver.Problem = "the kernel has the amdgpu driver, but /dev/kfd is missing; pass /dev/kfd and /dev/dri to the container"
	case driver.API == CUDA && wsl && !strings.HasPrefix(driver.Library, "/usr/lib/wsl/") && !root.lacks("usr/lib/wsl/lib/libcuda.so.1"):
		driver.State = Mismatched
		driver.Problem = driver.Library + " hides /usr/lib/wsl/lib/libcuda.so.1, the only one that works under WSL; remove the Linux driver package"
	case driver.API == CUDA && driver.Release != "" && root.lacks("dev/nvidiactl"):
		driver.State = Denied
		driver.Problem = fmt.Sprintf("the kernel runs NVIDIA driver %s, but /dev/nvidiactl is missing; start the container with the GPU", driver.Release)
	}
}

func (r linuxRoot) lacks(name string) bool {
	_, err := fs.Stat(r, name)
	return errors.Is(err, fs.ErrNotExist)
}

// deniedNode returns a node of a kind of which this user may open none.
func (r linuxRoot) deniedNode(api API) string {
	for _, pattern := range deviceNodes[api] {
		nodes, _ := fs.Glob(r, pattern)
		if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(node string) bool { return !errors.Is(r.usable(node), fs.ErrPermission) }) {
			return nodes[0]
		}
	}
	return ""
}
