package host

import (
	"fmt"
	"runtime"
)

// errorCode is what a driver's error means, as its header says, and what the user can do about it.
type errorCode struct {
	name, meaning string
	// state is Failed where it is empty.
	state State
}

// errorCodes is one interface's list.
type errorCodes struct {
	// format prints a number as the interface's documents do.
	format string
	known  map[int]errorCode
}

const (
	restartOrReinstall = "restart the machine, and if that does not help, reinstall or update the GPU's driver"
	outOfMemory        = "there was not enough memory to start; close other programs, or raise the limit on this process's memory (ulimit -v)"
	deviceLost         = "the GPU hung, was reset or was removed, or its driver is being updated; restart the machine"
)

// explain gives the error that a call's status stands for, and sets the driver's state to match.
func (codes errorCodes) explain(driver *Driver, call string, status int) error {
	failure := fmt.Sprintf("%s gave "+codes.format, call, status)
	code, known := codes.known[status]
	if !known {
		return fmt.Errorf("%s; %s", failure, restartOrReinstall)
	}
	if code.state != "" {
		driver.State = code.state
	}
	return fmt.Errorf("%s (%s): %s", failure, code.name, code.meaning)
}

func onLinux(text, elsewhere string) string {
	if runtime.GOOS == "linux" {
		return text
	}
	return elsewhere
}

const (
	cudaMismatch = "it does not match the kernel's NVIDIA driver; reboot after a driver update, or take this copy off the library path"
	mpsDown      = "the Multi-Process Service does not answer; start nvidia-cuda-mps-control again, or unset CUDA_MPS_PIPE_DIRECTORY"
	mpsFull      = "the Multi-Process Service takes no more clients; end another program that uses the GPU"
)

// From cuda.h.
var cudaErrors = errorCodes{
	"CUDA error %d",
	map[int]errorCode{
		2: {name: "out of memory", meaning: outOfMemory},
		3: {name: "not initialized", meaning: "the driver could not start the GPU; " + restartOrReinstall},
		34: {
			name:    "stub library",
			meaning: "this is the toolkit's link-time stub, not the driver; take its folder off the library path",
			state:   Mismatched,
		},
		46: {
			name:    "device unavailable",
			meaning: "the GPU is reserved for another process, or closed to all; end that process, or run `nvidia-smi -c DEFAULT` as an administrator",
		},
		101: {
			name:    "invalid device",
			meaning: "a GPU that was asked for is absent or has failed; check CUDA_VISIBLE_DEVICES, which must name no card twice, and see whether nvidia-smi lists every card",
		},
		102: {
			name:    "not licensed",
			meaning: "this virtual GPU has no licence; ask the machine's administrator to apply one",
		},
		214: {
			name:    "uncorrectable ECC error",
			meaning: "the GPU's memory has a fault; restart the machine, and have the card checked if it returns",
		},
		304: {
			name:    "operating system error",
			meaning: "the system refused a call that the driver needs; let the sandbox or container use the GPU, or run outside it",
			state:   Denied,
		},
		800: {
			name:    "not permitted",
			meaning: "this user or container may not use the GPU; ask the machine's administrator for access",
			state:   Denied,
		},
		801: {
			name:    "not supported",
			meaning: "the driver offers no CUDA on this system; in a virtual machine, use a GPU profile that includes compute, and otherwise update the driver",
		},
		802: {
			name:    "system not ready",
			meaning: "a service that the GPUs need is not running; on a machine with NVSwitch, start nvidia-fabricmanager of the driver's own version",
		},
		803: {name: "driver mismatch", meaning: cudaMismatch, state: Mismatched},
		804: {
			name:    "forward compatibility not supported",
			meaning: cudaMismatch + " (the cuda-compat package works only on data-centre cards)",
			state:   Mismatched,
		},
		805: {name: "MPS connection failed", meaning: mpsDown},
		806: {name: "MPS call failed", meaning: mpsDown},
		807: {name: "MPS not ready", meaning: mpsDown},
		808: {name: "too many MPS clients", meaning: mpsFull},
		809: {name: "too many MPS connections", meaning: mpsFull},
		999: {name: "unknown error", meaning: onLinux(
			"this is usual after a suspend, or when the nvidia_uvm module is not loaded; restart the machine, or run `sudo modprobe -r nvidia_uvm; sudo modprobe nvidia_uvm`",
			"the driver is in a bad state, as after an update or a reset of the GPU; "+restartOrReinstall,
		)},
	},
}

// From hip_runtime_api.h.
var hipErrors = errorCodes{
	"HIP error %d",
	map[int]errorCode{
		2: {name: "out of memory", meaning: outOfMemory},
		3: {name: "not initialized", meaning: "the runtime could not start the GPU; " + restartOrReinstall},
		35: {
			name:    "insufficient driver",
			meaning: "AMD's driver is older than this HIP runtime; update the driver",
			state:   Mismatched,
		},
		101: {
			name:    "invalid device",
			meaning: "a GPU that was asked for is absent; check HIP_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES",
		},
	},
}

// From vulkan_core.h.
var vulkanErrors = errorCodes{
	"Vulkan error %d",
	map[int]errorCode{
		-1: {name: "out of host memory", meaning: outOfMemory},
		-2: {name: "out of device memory", meaning: "the GPU's memory is full; close other programs that use it"},
		-4: {name: "device lost", meaning: deviceLost},
		-6: {
			name:    "layer not present",
			meaning: "a layer that is turned on does not load; unset VK_INSTANCE_LAYERS, or reinstall the overlay or tool that brought it",
		},
		-7: {name: "extension not present", meaning: "the Vulkan loader is too old for the installed driver; update it"},
	},
}

// From ze_api.h.
var levelZeroErrors = errorCodes{
	"Level Zero error %#x",
	map[int]errorCode{
		0x70000001: {name: "device lost", meaning: deviceLost},
		0x70000002: {name: "out of host memory", meaning: outOfMemory},
		0x70000006: {name: "device requires a reset", meaning: deviceLost},
		0x70010000: {
			name:  "insufficient permissions",
			state: Denied,
			meaning: "this user may not open the GPU; " + onLinux("join the group that owns /dev/dri/renderD*",
				"ask the machine's administrator for access"),
		},
		0x70020000: {
			name:    "dependency unavailable",
			meaning: "a part of Intel's driver is missing, such as its graphics compiler; reinstall the driver",
		},
		0x78000002: {
			name:    "unsupported version",
			meaning: "the Level Zero loader and Intel's driver do not match; update both",
			state:   Mismatched,
		},
	},
}

// From cl.h.
var openCLErrors = errorCodes{"OpenCL error %d", map[int]errorCode{
	-5: {name: "out of resources", meaning: "the GPU is short of memory; close other programs that use it"},
	-6: {name: "out of host memory", meaning: outOfMemory},
}}
