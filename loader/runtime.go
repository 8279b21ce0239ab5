package loader

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/load/start"
)

// Runtime is a loaded ggml with the backends that were chosen for it.
type Runtime struct {
	selection *start.Selection
	options   start.Options
	core      *process.Core
	project   process.Project

	mu      sync.RWMutex
	choice  Choice
	devices []Device
}

// Choice returns what was loaded, and why not the rest.
func (rt *Runtime) Choice() Choice {
	rt.mu.RLock()
	defer rt.mu.RUnlock()
	choice := rt.choice
	choice.Chosen = slices.Clone(choice.Chosen)
	choice.Rejected = slices.Clone(choice.Rejected)
	choice.Cards = slices.Clone(choice.Cards)
	choice.Parts = slices.Clone(choice.Parts)
	return choice
}

// Devices lists the devices, best first. Those of backends that were added later come last.
func (rt *Runtime) Devices() []Device {
	rt.mu.RLock()
	defer rt.mu.RUnlock()
	return slices.Clone(rt.devices)
}

// Default returns the best device. Adding a backend does not change it.
func (rt *Runtime) Default() Device { return rt.Devices()[0] }

// Dir returns the folder that holds the core libraries and the CPU level.
func (rt *Runtime) Dir() string { return rt.selection.Run.Where.Dir }

// Symbol returns the address of a function of libggml, libggml-base or the project's own libraries, for
// purego.RegisterFunc or a cgo call.
func (rt *Runtime) Symbol(name string) (uintptr, error) {
	if address := cmp.Or(rt.core.API.Symbol(name), rt.project.Symbol(name)); address != 0 {
		return uintptr(address), nil
	}
	return 0, fmt.Errorf("ggml %s exports no %s; a backend's own functions come from Device.Proc",
		rt.core.API.Version(), name)
}
