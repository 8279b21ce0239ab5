package loader

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const modulePathVariable = "GGMLPACK_MODULE_PATH"

// Add loads a further backend of the release, as exactly as [Only] does, and returns its devices.
// ggml's registry has no lock, so C code must not list devices while a backend is being added.
func (rt *Runtime) Add(ctx context.Context, backend matrix.Backend) ([]Device, error) {
	s := *rt.settings
	s.only = []matrix.Backend{backend}
	s.requireGPU = false
	s.override = ""
	if err := s.resolve(rt.release.index); err != nil {
		return nil, err
	}
	if len(s.only) != 1 {
		return nil, fault.Inputf("%q is not the name of one backend", backend)
	}
	if slices.ContainsFunc(rt.Choice().Chosen, func(chosen matrix.Backend) bool { return covers(s.only[0], chosen) }) {
		return slices.DeleteFunc(rt.Devices(), func(d Device) bool { return !covers(s.only[0], d.Backend) }), nil
	}
	h, err := rt.release.newRehearsal(ctx, &s)
	if err == nil {
		err = h.settle(ctx)
	}
	if err != nil {
		return nil, err
	}
	devices, err := rt.loadPlans(ctx, h)
	if err != nil {
		return nil, err
	}
	return rt.adopt(h.choice.Chosen[0], devices), nil
}

// AddModule loads a module that is not part of the release, and returns its devices. backend is the name that it must
// register under. With "" for path, the module is looked for in the folders of GGMLPACK_MODULE_PATH, or else beside the
// executable, and never in the working directory.
func (rt *Runtime) AddModule(ctx context.Context, backend matrix.Backend, path string) ([]Device, error) {
	if known, err := matrix.ParseBackend(string(backend)); err == nil {
		backend = known
	}
	backend = matrix.Backend(strings.ToLower(string(backend)))
	path, err := findModule(backend, path)
	if err != nil {
		return nil, err
	}
	m := moduleAt(path, bundles.Bundle{Backend: backend}, memo.Stamp(path), rt.core.paths, nil)
	if rt.core.loaded(m.family()) == nil {
		if err := rt.demand(ctx, m); err != nil {
			return nil, err
		}
	}
	if m, err = rt.core.load(m, rt.settings.logger); err != nil {
		return nil, err
	}
	return rt.adopt(backend, m.devices(nil)), nil
}

// AddServer connects to the ggml RPC server at host:port, and returns its devices. The release must hold the rpc backend.
func (rt *Runtime) AddServer(ctx context.Context, address string) ([]Device, error) {
	address = strings.TrimSpace(address)
	if _, err := strconv.ParseUint(address[strings.LastIndexByte(address, ':')+1:], 10,
		16); err != nil ||
		strings.Index(address, ":") < 1 {
		return nil, fault.Inputf("%q is not an RPC server's address; write it as HOST:PORT", address)
	}
	if known := slices.DeleteFunc(
		rt.Devices(),
		func(d Device) bool { return d.module.trial.Server != address },
	); len(
		known,
	) > 0 {
		return known, nil
	}
	if _, err := rt.Add(ctx, matrix.RPC); err != nil {
		return nil, err
	}
	// ggml aborts when a server does not answer as it should, so a child connects first.
	server := *rt.core.loaded(matrix.RPC.Family())
	server.trial.Server = address
	if err := rt.demand(ctx, &server); err != nil {
		return nil, fmt.Errorf("RPC server %s: %w", address, err)
	}
	var err error
	process.Lock()
	server.registry, err = connect(rt.core.api, server.registry, address)
	process.Unlock()
	if err != nil {
		return nil, err
	}
	return rt.adopt(matrix.RPC, server.devices(nil)), nil
}

// demand proves a module for which there is no second choice.
func (rt *Runtime) demand(ctx context.Context, m *module) error {
	if err := child.Ready(); err != nil {
		return err
	}
	why := (&rehearsal{release: rt.release, settings: rt.settings, machine: host.Fingerprint}).prove(ctx, m)
	if why == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return &UnusableError{
		m.trial.Module.Path + " cannot be used:",
		[]Rejection{why.of(bundles.Bundle{Backend: m.backend})},
	}
}

// adopt records a backend that has been loaded.
func (rt *Runtime) adopt(backend matrix.Backend, devices []Device) []Device {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if !slices.Contains(rt.choice.Chosen, backend) {
		rt.choice.Chosen = slices.Insert(rt.choice.Chosen, len(rt.choice.Chosen)-1, backend)
		rt.choice.Rejected = slices.DeleteFunc(rt.choice.Rejected, func(r Rejection) bool { return r.Backend == backend })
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

func findModule(backend matrix.Backend, path string) (string, error) {
	name := "libggml-" + backend.Family() + ".so"
	if runtime.GOOS == "windows" {
		name = "ggml-" + backend.Family() + ".dll"
	}
	places := filepath.SplitList(os.Getenv(modulePathVariable))
	if path != "" {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		places = []string{absolute}
	} else if len(places) == 0 {
		beside, err := executableDir()
		if err != nil {
			return "", err
		}
		places = []string{beside}
	}
	var tried []string
	for _, place := range places {
		if !filepath.IsAbs(place) {
			tried = append(tried, fmt.Sprintf("%q (passed over: it would depend on the working directory)", place))
			continue
		}
		if info, err := os.Stat(place); err == nil && info.IsDir() {
			place = filepath.Join(place, name)
		}
		if _, err := os.Stat(place); err == nil {
			return place, nil
		}
		tried = append(tried, place)
	}
	return "", fault.Inputf(
		"the %s module was not found; tried\n  %s\ngive its path, or set %s to the absolute path of the folder that holds %s",
		backend,
		strings.Join(tried, "\n  "),
		modulePathVariable,
		name,
	)
}
