package loader

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Command prepares a program so that ggml's own discovery in it finds this runtime's CPU level and backends, and no others.
// A selector other than "" narrows that to one device of [Runtime.Device] and the CPU.
// The name of a program that the release holds comes before PATH, and later versions must then bring that program too.
// The caller runs the command, and then calls cleanUp.
func (rt *Runtime) Command(
	ctx context.Context,
	selector, program string,
	args ...string,
) (cmd *exec.Cmd, cleanUp func() error, err error) {
	modules, variables, err := rt.expose(selector)
	if err != nil {
		return nil, nil, err
	}
	path, err := rt.findProgram(ctx, program)
	if err != nil {
		return nil, nil, err
	}
	run := rt.selection.Run
	target := run.Target(modules...)
	target.Choice = rt.Choice()
	target.Core = rt.core.Paths
	target.Variables = variables
	if cmd, cleanUp, err = target.Command(ctx, run.Release.Store, path, args...); err != nil {
		return nil, nil, fmt.Errorf("cannot prepare %s: %w", program, err)
	}
	return cmd, cleanUp, nil
}

// findProgram returns the absolute path of the release's program of that name, or else of one on PATH.
func (rt *Runtime) findProgram(ctx context.Context, name string) (path string, err error) {
	run := rt.selection.Run
	path = name
	if program, ok := run.FindProgram(name); ok {
		if path, err = run.FetchProgram(ctx, program); err != nil {
			return "", err
		}
		rt.selection.NoteUse(ctx, versions.Started{Programs: []string{program.Name}})
	}
	if path, err = exec.LookPath(path); err != nil {
		return "", fault.Inputf("cannot run %s (%w); give its path, or put it on PATH", name, errors.Unwrap(err))
	}
	return filepath.Abs(path)
}

// expose returns the modules that a program gets, best first, and the variables that hide every other device from it.
func (rt *Runtime) expose(selector string) (modules []*process.Module, variables []string, err error) {
	if selector != "" {
		return rt.exposeOne(selector)
	}
	policy := rt.selection.Run.Policy
	for _, d := range rt.Devices() {
		if d.Type != TypeRemote && !policy.HidesFromStockGGML(d.chosen) && !slices.Contains(modules, d.module) {
			modules = append(modules, d.module)
			variables = append(variables, d.module.Spec.Env...)
		}
	}
	if rpc := rt.core.Module(matrix.RPC.Family()); rpc != nil && slices.Contains(rt.Choice().Chosen, matrix.RPC) {
		modules = append(modules, rpc)
	}
	return modules, variables, nil
}

func (rt *Runtime) exposeOne(selector string) (modules []*process.Module, variables []string, err error) {
	d, err := rt.Device(selector)
	if err != nil {
		return nil, nil, err
	}
	if d.Type == TypeRemote {
		return nil, nil, fault.Inputf("%s belongs to an RPC server, which a program has to connect to by itself", d)
	}
	modules = slices.Compact([]*process.Module{d.module, rt.cpu().module})
	if d.card == nil {
		return modules, d.module.Spec.Env, nil
	}
	narrowed := d.chosen.Visibility([]*choose.GPU{d.card})
	if narrowed == nil && len(d.module.Registry.Devices()) > 1 {
		return nil, nil, fault.Inputf("the %s backend cannot be narrowed to one of its devices; leave the device out",
			d.Backend)
	}
	return modules, slices.Concat(d.module.Spec.Env, narrowed), nil
}

// cpu returns the device of the CPU's backend.
func (rt *Runtime) cpu() Device { return ofBackend(rt.Devices(), matrix.CPU)[0] }
