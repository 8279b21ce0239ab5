package loader

import (
	"context"
	"fmt"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// load brings what has been selected and tried into this process.
func (rt *Runtime) load(ctx context.Context) (err error) {
	run := rt.selection.Run
	events := rt.options.Reader.Events
	if rt.core, err = process.LoadCore(run.Result.CPU.Core, run.CorePaths(), run.Result.GGML, events.Logger); err != nil {
		return err
	}
	run.Policy.LoadedCore = run.Result.CPU.Core.ID
	if rt.devices, err = rt.loadBackends(ctx, run); err != nil {
		return err
	}
	if err := checkGPU(rt.devices, run.Policy, run.Result.Rejected); err != nil {
		return err
	}
	// The CPU comes last in ggml's registry, as it does with ggml's own loader.
	events.Enter(PhaseLoad, string(matrix.CPU))
	cpu, err := run.CPUModule()
	if err == nil {
		cpu, err = rt.core.Load(cpu, events.Logger)
	}
	if err != nil {
		return fmt.Errorf("cannot load CPU level %s: %w", run.Result.Level, err)
	}
	// A project's library may look for backends as soon as it is opened.
	libraries := run.Where.Paths(bundles.RoleLibrary, run.Result.CPU.Project...)
	if rt.project, err = process.OpenProject(libraries); err != nil {
		return err
	}
	rt.devices = append(rt.devices, devicesOfModule(cpu, nil)...)
	if len(rt.devices) == 0 {
		return fmt.Errorf("CPU level %s registers no device; tell the release's publisher", run.Result.Level)
	}
	rank(rt.devices, run.Policy)
	rt.devices[0].Default = true
	rt.choice = rt.selection.Choice()
	run.LogRejections(ctx)
	return nil
}

// loadBackends loads a run's modules. If one fails after all, the run chooses again.
func (rt *Runtime) loadBackends(ctx context.Context, run *trial.Run) ([]Device, error) {
	process.SetVariables(run.Modules...)
	var devices []Device
	for i, m := range run.Modules {
		loaded, why := rt.loadModule(m)
		if why != nil {
			if err := run.ChooseAgain(ctx, i, why); err != nil {
				return nil, err
			}
			return rt.loadBackends(ctx, run)
		}
		devices = append(devices, devicesOfModule(loaded, run.Result.Backends[i])...)
	}
	return devices, nil
}

func (rt *Runtime) loadModule(m *process.Module) (*process.Module, *choose.Refusal) {
	events := rt.options.Reader.Events
	events.Enter(PhaseLoad, string(m.Backend))
	loaded, err := rt.core.Load(m, events.Logger)
	if err != nil {
		return nil, trial.LoadRefusal(m.Spec.Module, err)
	}
	if m.Backend != matrix.RPC && len(loaded.Registry.Devices()) == 0 {
		return nil, choose.Refuse(ReasonNoDevice, "%s found a device when it was tried, and finds none now",
			m.Spec.Module.Path)
	}
	return loaded, nil
}
