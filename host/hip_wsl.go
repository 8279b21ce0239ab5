package host

import (
	"context"
	"slices"
)

// Under WSL there is no KFD. ROCm reaches the GPU through /dev/dxg, with a bridge library that the user installs.
var dxgBridges = []string{"librocdxg.so", "/opt/rocm/lib/librocdxg.so"}

const dxgDetection = "HSA_ENABLE_DXG_DETECTION"

func usesDXG(root linuxRoot) bool { return root.lacks(kfdNodes) && !root.lacks("dev/dxg") }

// interviewHIP asks the host's own HIP runtime. Under WSL without one, only the trial can tell what the bridge reaches.
func interviewHIP(ctx context.Context, in interview) Driver {
	if !usesDXG(rootFolder("/")) {
		return in.ask(ctx, askJob)
	}
	var environment []string
	if _, set := in.variables[dxgDetection]; !set {
		environment = []string{dxgDetection + "=1"}
	}
	driver := in.ask(ctx, askJob, environment...)
	if driver.State == Absent {
		i := slices.IndexFunc(dxgBridges, func(name string) bool { return findLibrary(name) != "" })
		if i < 0 {
			driver.Problem = "under WSL, an AMD GPU needs AMD's librocdxg or its ROCm for WSL; install one of them"
			return driver
		}
		driver = Driver{
			API:     HIP,
			State:   Ready,
			Library: findLibrary(dxgBridges[i]),
			Devices: []Device{{Name: "AMD GPU under WSL", Vendor: "amd", Type: Discrete}},
		}
		driver.Devices = visibleToHIP(driver.Devices, []string{"GPU-XX"}, in.variables)
	}
	driver.Environment = environment
	return driver
}
