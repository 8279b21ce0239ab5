package loader

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	bundled "github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Command prepares a program so that ggml's own discovery in it finds this runtime's CPU level and backends, and no others.
// A selector other than "" narrows that to one device of [Runtime.Device] and the CPU.
// The name of a program that the release holds comes before PATH.
// The caller runs the command, and then calls cleanUp.
func (rt *Runtime) Command(
	ctx context.Context,
	selector, program string,
	args ...string,
) (cmd *exec.Cmd, cleanUp func() error, err error) {
	modules, env, err := rt.expose(selector)
	if err != nil {
		return nil, nil, err
	}
	path, err := rt.program(ctx, program)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot fetch %s: %w", program, err)
	}
	if path, err = exec.LookPath(path); err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, nil, fault.Inputf("cannot run %s (%w); give its path, or put it on PATH", program, errors.Unwrap(err))
	}
	run, err := rt.release.store.NewRun(ctx)
	if err != nil {
		return nil, nil, err
	}
	cmd = exec.CommandContext(ctx, path, args...)
	// This brings the best module at least to a program that opens a libggml of its own by its path.
	cmd.Env = slices.Concat(dl.Environ(), env, []string{"GGML_BACKEND_PATH=" + modules[0].trial.Module.Path})
	if err := errors.Join(rt.steer(cmd, run, modules), rt.handOverPlan(cmd, run, modules)); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("cannot prepare %s: %w", program, err), run.Close())
	}
	return cmd, run.Close, nil
}

// handOverPlan keeps a libggml with the chooser from making a choice of its own.
func (rt *Runtime) handOverPlan(cmd *exec.Cmd, run *store.Run, modules []*module) error {
	plan := Plan{
		Format:    PlanFormat,
		Choice:    rt.Choice(),
		Core:      rt.core.paths,
		Variables: []Variable{},
		Devices:   []Device{},
	}
	if !bundled.In(plan.core) {
		return nil
	}
	for _, m := range modules {
		plan.Modules = append(plan.Modules, m.planned())
	}
	data, err := json.Marshal(plan)
	cmd.Env = append(cmd.Env, bundled.PlanVariable+"="+filepath.Join(run.Dir, "plan.json"))
	return errors.Join(err, run.Write("plan.json", data))
}

// expose returns the modules that a program gets, best first, and the variables that hide every other device from it.
func (rt *Runtime) expose(selector string) (modules []*module, env []string, err error) {
	devices := rt.Devices()
	if selector != "" {
		device, err := rt.Device(selector)
		if err != nil {
			return nil, nil, err
		}
		if device.Type == TypeRemote {
			return nil, nil, fault.Inputf("%s belongs to an RPC server, which a program has to connect to by itself", device)
		}
		devices = slices.Insert(slices.DeleteFunc(devices, func(d Device) bool { return d.Type != TypeCPU }), 0, device)
	}
	for _, d := range devices {
		if slices.Contains(modules, d.module) || d.Type == TypeRemote || selector == "" && rt.settings.heldBack(d.plan) {
			continue
		}
		modules = append(modules, d.module)
		env = append(env, d.module.trial.Env...)
		if selector == "" || d.card == nil {
			continue
		}
		narrowed := d.plan.visibility([]*card{d.card})
		env = append(env, narrowed...)
		if narrowed == nil && len(d.module.registry.Devices()) > 1 {
			return nil, nil, fault.Inputf("the %s backend cannot be narrowed to one of its devices; leave the device out",
				d.Backend)
		}
	}
	if rpc := rt.core.loaded(
		matrix.RPC.Family(),
	); rpc != nil && selector == "" &&
		slices.Contains(rt.Choice().Chosen, matrix.RPC) {
		modules = append(modules, rpc)
	}
	// These stop a program that loads modules from a folder of its own choosing.
	for _, api := range host.APIs() {
		used := slices.ContainsFunc(modules, func(m *module) bool { return host.API(m.driver) == api })
		if hideAll := api.Rules().HideAll; hideAll != "" && !used {
			env = append(env, hideAll)
		}
	}
	return modules, env, nil
}
