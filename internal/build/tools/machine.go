package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Machine is what the builder needs to know of the computer it runs on.
type Machine struct {
	Platform matrix.Platform
	Features []string
	// GPUs maps each backend that has a GPU here to those GPUs' targets. If it is nil, the drivers are asked when needed.
	GPUs map[matrix.Backend][]string
}

// ThisMachine describes the running one, without starting any driver.
func ThisMachine() Machine { return Machine{Platform: host.Platform(), Features: host.CPUFeatures()} }

// Runs reports whether the CPU has all of a level's features.
func (m Machine) Runs(level matrix.Level) bool {
	for _, feature := range level.Features {
		if !slices.Contains(m.Features, feature) {
			return false
		}
	}
	return true
}

// GPUs returns [Machine.GPUs], and asks the drivers the first time.
func (f *Finder) GPUs(ctx context.Context) map[matrix.Backend][]string {
	if f.machine.GPUs != nil {
		return f.machine.GPUs
	}
	description, err := host.Describe(ctx, host.Everything())
	if err != nil {
		f.say("warning: this machine's GPUs could not be listed, so none is built for: %v", err)
		description = &host.Description{}
	}
	f.machine.GPUs = backends.ForHost(func(api string) []recipes.GPU {
		var gpus []recipes.GPU
		driver := description.Driver(host.API(api))
		for _, device := range driver.Devices {
			if device.Type != host.Software {
				gpus = append(gpus, recipes.GPU{Vendor: device.Vendor, Target: device.Target, DriverVersion: driver.Version})
			}
		}
		return gpus
	})
	return f.machine.GPUs
}

// NativeTargets returns the targets of this machine's GPUs, less those that the backend's SDK has no kernels for,
// such as the small GPU in a Ryzen desktop. It fails if that leaves none.
func (f *Finder) NativeTargets(ctx context.Context, backend matrix.Backend) ([]string, error) {
	targets := f.GPUs(ctx)[backend]
	var unserved []string
	if tools, err := f.For(ctx, f.machine.Platform, backend); err == nil {
		module, _ := backends.Recipe(backend).Module(tools.Target(nil))
		unserved = collect.Unserved(tools.SDK.Dirs, module.Runtime, targets)
		if module.KernelsFor != nil {
			unserved = base.Filter(targets, func(target string) bool { return !slices.Contains(module.KernelsFor, target) })
		}
	}
	if len(unserved) == 0 {
		return targets, nil
	}
	lack := fmt.Errorf("its SDK has no kernels for this machine's %s", strings.Join(unserved, " and "))
	if len(unserved) == len(targets) {
		return nil, lack
	}
	f.say("%s: %v, which is left out", backend, lack)
	isUnserved := func(target string) bool { return slices.Contains(unserved, target) }
	return slices.DeleteFunc(slices.Clone(targets), isUnserved), nil
}
