package loader

import (
	"fmt"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// The types of device beside those of package host.
const (
	TypeCPU         = choose.TypeCPU
	TypeAccelerator = choose.TypeAccelerator // it assists the CPU, as BLAS does
	TypeRemote      = choose.TypeRemote      // it belongs to an RPC server
)

// Device is one route to one piece of hardware: a card that two loaded backends see is two devices with one identity.
type Device struct {
	// Name is ggml's, such as "CUDA0". Its number may differ after a boot, where the identity does not.
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Backend     matrix.Backend  `json:"backend"`
	Type        host.DeviceType `json:"type"`
	Memory      uint64          `json:"memory"`
	host.Identity
	// Routes are the release's backends that can drive the card, loaded or not, as far as their drivers were asked.
	Routes  []matrix.Backend `json:"routes,omitempty"`
	Default bool             `json:"default"`
	// BLAS is "cublas" or "built-in" where a CUDA module can work without cuBLAS, and otherwise empty.
	BLAS string `json:"blas,omitempty"`

	handle ggml.Device
	module *process.Module
	// chosen and card are nil for a device that no choice brought, or that no driver reported.
	chosen *choose.Candidate
	card   *choose.GPU
}

func (d Device) String() string { return d.Name }

// Handle returns the ggml_backend_dev_t.
func (d Device) Handle() uintptr { return d.handle.Handle }

// Registry returns the ggml_backend_reg_t of the device's backend.
func (d Device) Registry() uintptr { return d.handle.Registry().Handle }

// NewBackend returns a new ggml_backend_t, which the caller frees with ggml_backend_free.
func (d Device) NewBackend() (uintptr, error) {
	if backend := d.handle.Init(); backend != 0 {
		return backend, nil
	}
	return 0, fmt.Errorf("%s (%s) did not start; ggml's log says why", d.Name, d.Description)
}

// Proc returns the address of a function that the backend offers by name, such as "ggml_backend_set_n_threads", or 0.
func (d Device) Proc(name string) uintptr { return uintptr(d.handle.Registry().Proc(name)) }

// FreeMemory asks the device how many bytes it has free now.
func (d Device) FreeMemory() uint64 { return d.handle.FreeMemory() }

// Link says how two devices relate.
type Link struct {
	// SameCard holds for two routes to one piece of hardware. They share its memory, but not their tensors.
	SameCard bool
	// SameRuntime holds for devices of one backend, or of one RPC server.
	SameRuntime bool
	// Direct holds where ggml hands a tensor over without a copy through the application's memory.
	Direct bool
}

// LinkTo says how the device relates to another.
func (d Device) LinkTo(other Device) Link {
	same := d.handle == other.handle
	onHost := func(d Device) bool { return d.Type == TypeCPU || d.Type == TypeAccelerator }
	link := Link{
		SameCard:    same || d.Same(other.Identity) || d.card != nil && d.card == other.card,
		SameRuntime: d.module.Registry == other.module.Registry,
	}
	peers := link.SameRuntime && d.module.Driver.Rules().Peers
	link.Direct = same || peers || onHost(d) && onHost(other)
	return link
}
