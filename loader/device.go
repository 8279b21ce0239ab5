package loader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// The types of device beside those of package host.
const (
	TypeCPU         host.DeviceType = "cpu"
	TypeAccelerator host.DeviceType = "accel"  // it assists the CPU, as BLAS does
	TypeRemote      host.DeviceType = "remote" // it belongs to an RPC server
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

	handle ggml.Device
	module *module
	plan   *candidate
	card   *card
}

var ggmlTypes = map[int]host.DeviceType{
	ggml.TypeCPU:           TypeCPU,
	ggml.TypeGPU:           host.Discrete,
	ggml.TypeIntegratedGPU: host.Integrated,
}

// devices lists those of a loaded module. plan may be nil.
func (m *module) devices(plan *candidate) []Device {
	handles := m.registry.Devices()
	found := make([]ggml.Properties, len(handles))
	for i, handle := range handles {
		// Asking CUDA for a card's memory would create a context on it, so that comes from the trial.
		found[i] = handle.Outline()
		if i < len(m.proof) && (m.proof[i].Name == found[i].Name || m.trial.Server != "") {
			found[i].ID = m.proof[i].ID
			found[i].Memory = m.proof[i].Memory
		} else {
			found[i] = handle.Properties()
		}
	}
	return m.describe(found, handles, plan)
}

// describe joins what ggml and the host's drivers know of each device.
func (m *module) describe(found []ggml.Properties, handles []ggml.Device, plan *candidate) []Device {
	var devices []Device
	var free []*card
	if plan != nil {
		free = slices.Clone(plan.cards)
		slices.SortStableFunc(free, func(a, b *card) int {
			return cmp.Compare(a.views[plan.driver.API].Index, b.views[plan.driver.API].Index)
		})
	}
	for i, known := range found {
		device := Device{
			Name: known.Name, Description: strings.TrimSpace(known.Description), Backend: m.backend, Memory: known.Memory,
			Type: cmp.Or(ggmlTypes[known.Type], TypeAccelerator), Identity: host.Identity{PCI: normalPCI(known.ID)},
			handle: handles[i], module: m, plan: plan,
		}
		if m.trial.Server != "" {
			device.Type = TypeRemote
		}
		if j := matchCard(free, device, plan); j >= 0 {
			device.card = free[j]
			free = slices.Delete(free, j, j+1)
			device.Type = device.card.Type
			device.Routes = device.card.Routes
			device.Identity = host.Identity{
				PCI:  cmp.Or(device.card.PCI, device.PCI),
				UUID: device.card.UUID,
				LUID: device.card.LUID,
			}
		}
		devices = append(devices, device)
	}
	slices.SortStableFunc(devices, func(a, b Device) int {
		// Two cards of one model may differ by a few megabytes, which is no cause to reorder them.
		return cmp.Or(compareTypes(a.Type, b.Type), cmp.Compare((b.Memory+1<<29)>>30, (a.Memory+1<<29)>>30))
	})
	return devices
}

// matchCard finds a device's card by address, else by name, else as the next in the driver's order.
func matchCard(free []*card, device Device, plan *candidate) int {
	if i := slices.IndexFunc(free, func(c *card) bool { return c.Same(device.Identity) }); i >= 0 {
		return i
	}
	possible := func(c *card) bool { return c.PCI == "" || device.PCI == "" }
	if i := slices.IndexFunc(
		free,
		func(c *card) bool { return possible(c) && c.views[plan.driver.API].Name == device.Description },
	); i >= 0 {
		return i
	}
	return slices.IndexFunc(free, possible)
}

// normalPCI returns an address as host writes it, or "" if the text is none. The domain may be left off.
func normalPCI(text string) string {
	if strings.Count(text, ":") == 1 {
		text = "0:" + text
	}
	var domain, bus, device, function uint32
	if _, err := fmt.Sscanf(strings.ToLower(text), "%x:%x:%x.%x", &domain, &bus, &device, &function); err != nil {
		return ""
	}
	return fmt.Sprintf("%04x:%02x:%02x.%x", domain, bus, device, function)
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
		SameRuntime: d.module.registry == other.module.registry,
	}
	peers := link.SameRuntime && host.API(d.module.driver).Rules().Peers
	link.Direct = same || peers || onHost(d) && onHost(other)
	return link
}
