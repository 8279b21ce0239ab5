package loader

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Add loads a further backend of the release, as exactly as [Only] does, and returns its devices.
// ggml's registry has no lock, so C code must not list devices while a backend is being added.
func (rt *Runtime) Add(ctx context.Context, backend matrix.Backend) ([]Device, error) {
	first := rt.selection.Run
	options := rt.options.Trial
	var err error
	if options.Policy, err = first.Policy.Exactly(backend).Resolve(first.Release.Index.Bundles); err != nil {
		return nil, err
	}
	if len(options.Policy.Only) != 1 {
		return nil, fault.Inputf("%q is not the name of one backend", backend)
	}
	if name := options.Policy.Only[0]; choose.CoversAny(name, rt.Choice().Chosen) {
		return ofBackend(rt.Devices(), name), nil
	}
	run, err := trial.Start(ctx, first.Release, options, trial.Mode{})
	if err != nil {
		return nil, err
	}
	devices, err := rt.loadBackends(ctx, run)
	if err != nil {
		return nil, err
	}
	rt.selection.NoteUse(ctx, versions.Started{Backends: run.Result.Chosen})
	return rt.adopt(run.Result.Chosen[0], devices), nil
}

// AddModule loads a module that is not part of the release, and returns its devices. backend is the name that it must
// register under. With "" for path, the module is looked for in the folders of GGMLPACK_MODULE_PATH, or else beside the
// executable, and never in the working directory.
func (rt *Runtime) AddModule(ctx context.Context, backend matrix.Backend, path string) ([]Device, error) {
	if known, err := matrix.ParseBackend(string(backend)); err == nil {
		backend = known
	}
	backend = matrix.Backend(strings.ToLower(string(backend)))
	path, err := process.FindModule(backend, path)
	if err != nil {
		return nil, err
	}
	m := process.NewModule(path, bundles.Bundle{Backend: backend}, memo.Stamp(path), rt.core.Paths, nil)
	if rt.core.Module(m.Family()) == nil {
		if err := rt.mustProve(ctx, m); err != nil {
			return nil, err
		}
		process.SetVariables(m)
	}
	if m, err = rt.core.Load(m, rt.options.Reader.Events.Logger); err != nil {
		return nil, err
	}
	return rt.adopt(backend, devicesOfModule(m, nil)), nil
}

// AddServer connects to the ggml RPC server at host:port, and returns its devices. The release must hold the rpc backend.
func (rt *Runtime) AddServer(ctx context.Context, address string) ([]Device, error) {
	address = strings.TrimSpace(address)
	port := address[strings.LastIndexByte(address, ':')+1:]
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.Index(address, ":") < 1 {
		return nil, fault.Inputf("%q is not an RPC server's address; write it as HOST:PORT", address)
	}
	known := base.Filter(rt.Devices(), func(d Device) bool { return d.module.Spec.Server == address })
	if len(known) > 0 {
		return known, nil
	}
	if _, err := rt.Add(ctx, matrix.RPC); err != nil {
		return nil, err
	}
	// ggml aborts when a server does not answer as it should, so a child connects first.
	rpc := *rt.core.Module(matrix.RPC.Family())
	rpc.Spec.Server = address
	if err := rt.mustProve(ctx, &rpc); err != nil {
		return nil, fmt.Errorf("RPC server %s: %w", address, err)
	}
	server, err := rt.core.Connect(rpc)
	if err != nil {
		return nil, err
	}
	return rt.adopt(matrix.RPC, devicesOfModule(server, nil)), nil
}

// mustProve tries a module for which there is no second choice.
func (rt *Runtime) mustProve(ctx context.Context, m *process.Module) error {
	if err := child.Ready(); err != nil {
		return err
	}
	why := rt.selection.Run.Prover.Patient().Prove(ctx, m)
	if why == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return choose.Unusable(m.Spec.Module.Path+" cannot be used:", why.Of(bundles.Bundle{Backend: m.Backend}))
}

// adopt records a backend that has been loaded.
func (rt *Runtime) adopt(backend matrix.Backend, devices []Device) []Device {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if !slices.Contains(rt.choice.Chosen, backend) {
		rt.choice.Chosen = slices.Insert(slices.Clone(rt.choice.Chosen), len(rt.choice.Chosen)-1, backend)
		rt.choice.Rejected = base.Filter(rt.choice.Rejected, func(r Rejection) bool { return r.Backend != backend })
	}
	for i := range devices {
		added := &devices[i]
		if j := slices.IndexFunc(rt.devices, func(d Device) bool { return d.handle == added.handle }); j >= 0 {
			*added = rt.devices[j]
			continue
		}
		for j, other := range rt.devices {
			if other.Same(added.Identity) {
				if !slices.Contains(other.Routes, backend) {
					rt.devices[j].Routes = slices.Concat(other.Routes, []matrix.Backend{backend})
				}
				added.Routes = rt.devices[j].Routes
			}
		}
		rt.devices = append(rt.devices, *added)
	}
	return devices
}
