package host

import (
	"cmp"
	"strings"
	"unsafe"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
)

var hipRow = apiRow{
	api:     HIP,
	windows: []string{"amdhip64_7.dll", "amdhip64_6.dll"},
	install: "AMD's driver",
	unix: []string{
		"libamdhip64.so.7",
		"libamdhip64.so.6",
		"/opt/rocm/lib/libamdhip64.so",
	},
	ask:            askHIP,
	interview:      interviewHIP,
	read:           readKFD,
	hiding:         []string{rocrVisible, hipVisible, cudaVisible},
	steering:       []string{gfxOverride + "*", dxgDetection},
	related:        []string{"HIP_*", "ROCR_*", "HSA_*", "ROCM_*", "GPU_*", "AMD_*"},
	kernelFiles:    []string{"/sys/class/kfd/kfd/topology/generation_id"},
	libraryFolders: []string{"/opt/rocm/lib"},
	nodes:          []string{"dev/kfd", "dev/dri/renderD*", "dev/dxg"},
	diagnose: func(driver *Driver, root linuxRoot, _ bool) {
		if root.lacks("dev/kfd") && !usesDXG(root) {
			driver.State = Denied
			driver.Devices = nil
			driver.Problem = "the kernel has the amdgpu driver, but /dev/kfd is missing; pass /dev/kfd and /dev/dri to the container"
		}
	},
	Rules: drivers.Rules{
		Vendor:   "amd",
		PickedBy: []string{rocrVisible, hipVisible},
		Peers:    true,
		HideAll:  hipVisible + "=-1",
		Show: func(v drivers.View) []string {
			// Without a list of its own, HIP would follow the one set for CUDA.
			return []string{hipVisible + "=" + v.List(cmp.Or(v.Variables[hipVisible], v.Variables[cudaVisible]))}
		},
	},
}

const rocrVisible, hipVisible = "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"

const hipErrorNoDevice = 100

// hipProperties is hipDeviceProp_tR0600, which HIP 6 and 7 share.
type hipProperties struct {
	name       [256]byte
	uuid       [16]byte
	luid       [8]byte
	_          [8]byte
	memory     uint64
	_          [100]byte
	integrated int32
	_          [760]byte
	arch       [256]byte
	_          [56]byte
}

// askHIP serves Windows, where the HIP runtime is part of AMD's driver, and WSL. Neither has a KFD topology to read.
func askHIP(library dl.Library, driver *Driver) error {
	var getCount, getProperties, getPCI dl.Func
	if err := bind(library, driver, "hipGetDeviceCount", map[string]*dl.Func{
		"hipGetDeviceCount": &getCount, "hipGetDevicePropertiesR0600": &getProperties, "hipDeviceGetPCIBusId": &getPCI,
	}); err != nil {
		return err
	}
	var count int32
	if status := getCount.Int(uintptr(unsafe.Pointer(&count))); status == hipErrorNoDevice {
		return nil
	} else if status != 0 {
		return hipErrors.explain(driver, "hipGetDeviceCount", status)
	}
	for i := range int(count) {
		var properties hipProperties
		var pci [64]byte
		if getProperties.Int(uintptr(unsafe.Pointer(&properties)), uintptr(i)) != 0 {
			continue
		}
		getPCI.Call(uintptr(unsafe.Pointer(&pci)), uintptr(len(pci)-1), uintptr(i))
		target, _, _ := strings.Cut(dl.Text(properties.arch[:]), ":")
		driver.Devices = append(driver.Devices, Device{
			Index: i, Name: dl.Text(properties.name[:]), Vendor: "amd", Type: gpuType(properties.integrated != 0),
			Memory: properties.memory, Target: target,
			Identity: Identity{PCI: parsePCI(dl.Text(pci[:])), LUID: formatLUID(properties.luid)},
		})
	}
	return nil
}
