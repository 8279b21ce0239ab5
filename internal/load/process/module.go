package process

import (
	"fmt"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Module is a backend's module on disk.
type Module struct {
	Backend matrix.Backend
	// Driver is its driver API, if it has one.
	Driver host.API
	// Content tells modules of one family apart.
	Content string
	Spec    Spec
	// Devices are those that its trial found. TrialKey is what that is remembered under.
	Devices  []ggml.Properties
	TrialKey string
	// Registry is set once it is loaded.
	Registry ggml.Registry
}

// Spec is all that a child process needs to load one module as the application would.
type Spec struct {
	Core   []string
	Module ggml.Module
	Env    []string
	// Server is the address of an RPC server, whose devices are the ones to use.
	Server string
	// Project holds the paths of a project's libraries, which are opened after the module.
	Project []string `json:",omitempty"`
}

// NewModule describes the bundle's module at path. core and libraries are opened before it.
func NewModule(path string, bundle bundles.Bundle, content string, core, libraries []string) *Module {
	traits := drivers.TraitsOf(bundle)
	driver := host.API(traits.Driver)
	files := ggml.Module{
		Family:    traits.Family,
		Registry:  traits.Registry,
		Path:      path,
		Libraries: libraries,
		SDK:       bundle.Backend != matrix.CPU && bundle.Backend != matrix.RPC && !driver.Rules().NoSDK,
	}
	return &Module{Backend: bundle.Backend, Driver: driver, Content: content, Spec: Spec{Core: core, Module: files}}
}

// Family returns ggml's name for the backend. A process holds one module of a family.
func (m *Module) Family() string { return m.Spec.Module.Family }

// Start loads the module in a child process, and returns its devices.
func (s Spec) Start() (*ggml.API, []ggml.Device, error) {
	api, err := ggml.LoadCore(s.Core)
	if err != nil {
		return nil, nil, err
	}
	registry, err := api.Load(s.Module)
	if err == nil && s.Server != "" {
		registry, err = connect(api, registry, s.Server)
	}
	if err == nil {
		_, err = OpenProject(s.Project)
	}
	if err != nil {
		return nil, nil, explainMount(err, filepath.Dir(s.Module.Path))
	}
	return api, registry.Devices(), nil
}

func connect(api *ggml.API, rpc ggml.Registry, server string) (ggml.Registry, error) {
	if add := rpc.Proc("ggml_backend_rpc_add_server"); add != 0 {
		if handle := add.WithText(server); handle != 0 {
			return api.Register(handle), nil
		}
	}
	return ggml.Registry{}, fmt.Errorf("no RPC server with a device answers at %s; start one of ggml %s there",
		server, api.Version())
}

// Project is the libraries of a project that carries ggml, such as llama.cpp's.
type Project []dl.Library

// OpenProject opens the libraries in the index's order, which puts each after those it imports.
func OpenProject(paths []string) (Project, error) {
	var project Project
	for _, path := range paths {
		library, err := dl.Open(path)
		if err != nil {
			return nil, fmt.Errorf("cannot load %s: %w", filepath.Base(path), err)
		}
		project = append(project, library)
	}
	return project, nil
}

// Symbol returns one of the project's functions, or 0.
func (p Project) Symbol(name string) dl.Func {
	for _, library := range p {
		if f := library.Func(name); f != 0 {
			return f
		}
	}
	return 0
}
