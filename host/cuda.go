package host

import (
	"fmt"
	"io/fs"
	"strings"
	"unsafe"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
)

var cudaRow = apiRow{
	api:     CUDA,
	unix:    []string{"libcuda.so.1"},
	windows: []string{"nvcuda.dll"},
	install: "NVIDIA's driver",
	ask:     askCUDA,
	hiding:  []string{cudaVisible, "NVIDIA_VISIBLE_DEVICES"},
	steering: strings.Fields(
		"CUDA_DEVICE_ORDER CUDA_FORCE_PTX_JIT CUDA_DISABLE_PTX_JIT CUDA_MPS_PIPE_DIRECTORY NVIDIA_DRIVER_CAPABILITIES",
	),
	related:     []string{"CUDA_*", "NVIDIA_*", "__NV_*"},
	kernelFiles: []string{"/proc/driver/nvidia/version"},
	nodes:       []string{"dev/nvidiactl", "dev/nvidia-uvm", "dev/nvidia[0-9]*", "dev/nvmap", "dev/dxg"},
	lateNodes:   []string{"dev/nvidia-uvm"},
	complete:    readNVIDIARelease,
	diagnose:    diagnoseCUDA,
	Rules: drivers.Rules{
		Vendor:   "nvidia",
		PickedBy: []string{cudaVisible},
		Peers:    true,
		HideAll:  cudaVisible + "=-1",
		Show: func(v drivers.View) []string {
			if !v.Hides {
				return nil
			}
			return []string{cudaVisible + "=" + v.List(v.Variables[cudaVisible])}
		},
	},
}

const cudaVisible = "CUDA_VISIBLE_DEVICES"

// From cuda.h.
const (
	cuAttributeIntegrated  = 18
	cuAttributeComputeMode = 20
	cuAttributeMajor       = 75
	cuAttributeMinor       = 76

	cuComputeProhibited = 2
	cuErrorNoDevice     = 100
)

type cudaFuncs struct{ init, version, count, get, name, attribute, memory, pci, uuid, luid dl.Func }

func askCUDA(library dl.Library, driver *Driver) error {
	var cu cudaFuncs
	if err := bind(library, driver, "cuInit", map[string]*dl.Func{
		"cuInit": &cu.init, "cuDriverGetVersion": &cu.version, "cuDeviceGetCount": &cu.count, "cuDeviceGet": &cu.get,
		"cuDeviceGetAttribute": &cu.attribute,
	}); err != nil {
		return err
	}
	cu.name = library.Func("cuDeviceGetName")
	cu.memory = library.Func("cuDeviceTotalMem_v2")
	cu.pci = library.Func("cuDeviceGetPCIBusId")
	// Only the second version tells the instances of a partitioned card apart.
	cu.uuid = library.Func("cuDeviceGetUuid_v2")
	cu.luid = library.Func("cuDeviceGetLuid")
	if cu.uuid == 0 {
		cu.uuid = library.Func("cuDeviceGetUuid")
	}
	var version, count int32
	if cu.version.Int(uintptr(unsafe.Pointer(&version))) == 0 {
		driver.Version = fmt.Sprintf("%d.%d", version/1000, version%1000/10)
	}
	if status := cu.init.Int(0); status == cuErrorNoDevice {
		return nil
	} else if status != 0 {
		return cudaErrors.explain(driver, "cuInit", status)
	}
	if status := cu.count.Int(uintptr(unsafe.Pointer(&count))); status != 0 {
		return cudaErrors.explain(driver, "cuDeviceGetCount", status)
	}
	for i := range int(count) {
		var handle int32
		if cu.get.Int(uintptr(unsafe.Pointer(&handle)), uintptr(i)) == 0 {
			driver.Devices = append(driver.Devices, cu.device(i, uintptr(handle)))
		}
	}
	return nil
}

func (cu cudaFuncs) device(index int, handle uintptr) Device {
	attribute := func(which uintptr) (value int32) {
		cu.attribute.Call(uintptr(unsafe.Pointer(&value)), which, handle)
		return value
	}
	text := func(f dl.Func) string {
		var buffer [256]byte
		if f != 0 {
			f.Call(uintptr(unsafe.Pointer(&buffer)), uintptr(len(buffer)-1), handle)
		}
		return dl.Text(buffer[:])
	}
	device := Device{
		Index: index, Name: text(cu.name), Vendor: "nvidia", Type: gpuType(attribute(cuAttributeIntegrated) != 0),
		Target:   fmt.Sprintf("sm_%d%d", attribute(cuAttributeMajor), attribute(cuAttributeMinor)),
		Identity: Identity{PCI: parsePCI(text(cu.pci))},
	}
	if attribute(cuAttributeComputeMode) == cuComputeProhibited {
		device.Unfit = "its compute mode is Prohibited; run `nvidia-smi -c DEFAULT` as an administrator"
	}
	var uuid [16]byte
	var luid [8]byte
	var nodeMask uint32
	if cu.memory != 0 {
		cu.memory.Call(uintptr(unsafe.Pointer(&device.Memory)), handle)
	}
	if cu.uuid != 0 && cu.uuid.Int(uintptr(unsafe.Pointer(&uuid)), handle) == 0 {
		device.UUID = formatUUID(uuid)
	}
	if cu.luid != 0 && cu.luid.Int(uintptr(unsafe.Pointer(&luid)), uintptr(unsafe.Pointer(&nodeMask)), handle) == 0 {
		device.LUID = formatLUID(luid)
	}
	return device
}

func readNVIDIARelease(driver *Driver, root linuxRoot) {
	data, _ := fs.ReadFile(root, "proc/driver/nvidia/version")
	firstLine, _, _ := strings.Cut(string(data), "\n")
	for word := range strings.FieldsSeq(firstLine) {
		if strings.Contains(word, ".") && strings.Trim(word, "0123456789.") == "" {
			driver.Release = word
			break
		}
	}
	if driver.State == Absent && driver.Release != "" {
		driver.Problem = fmt.Sprintf(
			"the kernel runs NVIDIA driver %s, but libcuda.so.1 is not on the library path; install the driver's compute libraries, or start the container with the GPU",
			driver.Release,
		)
	}
}

func diagnoseCUDA(driver *Driver, root linuxRoot, wsl bool) {
	switch {
	case wsl && !strings.HasPrefix(driver.Library, "/usr/lib/wsl/") && !root.lacks("usr/lib/wsl/lib/libcuda.so.1"):
		driver.State = Mismatched
		driver.Problem = driver.Library + " hides /usr/lib/wsl/lib/libcuda.so.1, the only one that works under WSL; remove the Linux driver package"
	case driver.Release != "" && root.lacks("dev/nvidiactl"):
		driver.State = Denied
		driver.Problem = fmt.Sprintf(
			"the kernel runs NVIDIA driver %s, but /dev/nvidiactl is missing; start the container with the GPU",
			driver.Release,
		)
	}
}
