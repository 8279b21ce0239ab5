// Package ggml binds the few functions of ggml that the loader calls. Their signatures are the same in every version
// from 0.17 on, and no structure is read beyond the fields that all of those share.
package ggml

import (
	"fmt"
	"unsafe"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

// API is a loaded ggml.
type API struct {
	lookup func(name string) dl.Func

	version, load, unload, register, logSet                        dl.Func
	regName, regDeviceCount, regDevice, regProc                    dl.Func
	devName, devDescription, devType, devProps, devMemory, devInit dl.Func
	devReg, devSupportsOp, regCount, regGet                        dl.Func
}

// Bind finds ggml's functions through lookup.
func Bind(lookup func(name string) dl.Func) (*API, error) {
	g := &API{lookup: lookup}
	return g, g.bind(map[string]*dl.Func{
		"ggml_version":                      &g.version,
		"ggml_backend_load":                 &g.load,
		"ggml_backend_unload":               &g.unload,
		"ggml_backend_register":             &g.register,
		"ggml_log_set":                      &g.logSet,
		"ggml_backend_reg_name":             &g.regName,
		"ggml_backend_reg_dev_count":        &g.regDeviceCount,
		"ggml_backend_reg_dev_get":          &g.regDevice,
		"ggml_backend_reg_get_proc_address": &g.regProc,
		"ggml_backend_dev_name":             &g.devName,
		"ggml_backend_dev_description":      &g.devDescription,
		"ggml_backend_dev_type":             &g.devType,
		"ggml_backend_dev_get_props":        &g.devProps,
		"ggml_backend_dev_memory":           &g.devMemory,
		"ggml_backend_dev_init":             &g.devInit,
		"ggml_backend_dev_backend_reg":      &g.devReg,
		"ggml_backend_dev_supports_op":      &g.devSupportsOp,
		"ggml_backend_reg_count":            &g.regCount,
		"ggml_backend_reg_get":              &g.regGet,
	})
}

func (g *API) bind(funcs map[string]*dl.Func) error {
	for name, target := range funcs {
		*target = g.lookup(name)
		if *target == 0 {
			return fmt.Errorf("this ggml does not export %s; the loader needs ggml 0.17 or later", name)
		}
	}
	return nil
}

// Symbol returns the address of one of ggml's functions, or 0.
func (g *API) Symbol(name string) dl.Func { return g.lookup(name) }

// Version returns the version that the library itself reports.
func (g *API) Version() string { return dl.String(g.version.Call()) }

// Registry is a ggml_backend_reg_t.
type Registry struct {
	api    *API
	Handle uintptr
}

// Name returns the name that the backend registered under, such as "Vulkan".
func (r Registry) Name() string { return dl.String(r.api.regName.Call(r.Handle)) }

// Proc returns a function that the backend offers by name, or 0.
func (r Registry) Proc(name string) dl.Func { return dl.Func(r.api.regProc.WithText(name, r.Handle)) }

// Devices returns the backend's devices.
func (r Registry) Devices() []Device {
	devices := make([]Device, r.api.regDeviceCount.Call(r.Handle))
	for i := range devices {
		devices[i] = Device{r.api, r.api.regDevice.Call(r.Handle, uintptr(i))}
	}
	return devices
}

// Listed reports whether ggml still lists the backend. A binding may have unloaded it.
func (r Registry) Listed() bool {
	for i := range r.api.regCount.Call() {
		if r.api.regGet.Call(i) == r.Handle {
			return true
		}
	}
	return false
}

// Register adds a backend that a module made, such as the one for an RPC server.
func (g *API) Register(handle uintptr) Registry {
	g.register.Call(handle)
	return Registry{g, handle}
}

// Device is a ggml_backend_dev_t.
type Device struct {
	api    *API
	Handle uintptr
}

// The values of enum ggml_backend_dev_type.
const (
	TypeCPU = iota
	TypeGPU
	TypeIntegratedGPU
	TypeAccelerator
)

// Properties describes a device.
type Properties struct {
	Name, Description string
	// ID is a PCI address, where the backend knows one.
	ID     string
	Type   int
	Memory uint64
	// BLAS is that of the device's [Module].
	BLAS string `json:",omitempty"`
}

// Name returns ggml's name for the device, such as "CUDA0".
func (d Device) Name() string { return dl.String(d.api.devName.Call(d.Handle)) }

// Outline returns the properties that cost nothing to ask for: all but ID and Memory.
func (d Device) Outline() Properties {
	return Properties{
		Name:        d.Name(),
		Description: dl.String(d.api.devDescription.Call(d.Handle)),
		Type:        d.api.devType.Int(d.Handle),
	}
}

// Properties asks for the device's memory too, which makes CUDA create a context on it.
func (d Device) Properties() Properties {
	var raw struct {
		name, description uintptr
		_, total          uint64
		kind              int32
		id                uintptr
		// The capabilities come last, and grow from version to version.
		_ [208]byte
	}
	d.api.devProps.Call(d.Handle, uintptr(unsafe.Pointer(&raw)))
	return Properties{
		Name:        dl.String(raw.name),
		Description: dl.String(raw.description),
		ID:          dl.String(raw.id),
		Type:        int(raw.kind),
		Memory:      raw.total,
	}
}

// FreeMemory returns the bytes that the device has free now.
func (d Device) FreeMemory() uint64 {
	var free, total uint64
	d.api.devMemory.Call(d.Handle, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free
}

// Registry returns the device's backend.
func (d Device) Registry() Registry { return Registry{d.api, d.api.devReg.Call(d.Handle)} }

// Init returns a new ggml_backend_t, or 0.
func (d Device) Init() uintptr { return d.api.devInit.Call(d.Handle, 0) }
