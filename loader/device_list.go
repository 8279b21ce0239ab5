package loader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
)

var ggmlTypes = map[int]host.DeviceType{
	ggml.TypeCPU:           TypeCPU,
	ggml.TypeGPU:           host.Discrete,
	ggml.TypeIntegratedGPU: host.Integrated,
}

// devicesOfModule lists those of a loaded module. chosen may be nil.
func devicesOfModule(m *process.Module, chosen *choose.Candidate) []Device {
	handles := m.Registry.Devices()
	found := make([]ggml.Properties, len(handles))
	for i, handle := range handles {
		// Asking CUDA for a card's memory would create a context on it, so that comes from the trial.
		found[i] = handle.Outline()
		if i < len(m.Devices) && (m.Devices[i].Name == found[i].Name || m.Spec.Server != "") {
			found[i].ID = m.Devices[i].ID
			found[i].Memory = m.Devices[i].Memory
		} else {
			found[i] = handle.Properties()
		}
		found[i].BLAS = m.Spec.Module.BLAS()
	}
	return describe(m, found, handles, chosen)
}

// describe joins what ggml and the host's drivers know of each device.
func describe(m *process.Module, found []ggml.Properties, handles []ggml.Device, chosen *choose.Candidate) []Device {
	var devices []Device
	var free []*choose.GPU
	if chosen != nil {
		free = slices.Clone(chosen.GPUs)
		slices.SortStableFunc(free, func(a, b *choose.GPU) int {
			return cmp.Compare(chosen.View(a).Index, chosen.View(b).Index)
		})
	}
	for i, known := range found {
		device := Device{
			Name:        known.Name,
			Description: strings.TrimSpace(known.Description),
			Backend:     m.Backend,
			Memory:      known.Memory,
			BLAS:        known.BLAS,
			Type:        cmp.Or(ggmlTypes[known.Type], TypeAccelerator),
			Identity:    host.Identity{PCI: normalPCI(known.ID)},
			handle:      handles[i],
			module:      m,
			chosen:      chosen,
		}
		if m.Spec.Server != "" {
			device.Type = TypeRemote
		}
		if j := matchCard(free, device, chosen); j >= 0 {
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
		return cmp.Or(choose.CompareTypes(a.Type, b.Type), cmp.Compare((b.Memory+1<<29)>>30, (a.Memory+1<<29)>>30))
	})
	return devices
}

// matchCard finds a device's card by address, else by name, else as the next in the driver's order.
func matchCard(free []*choose.GPU, device Device, chosen *choose.Candidate) int {
	if i := slices.IndexFunc(free, func(c *choose.GPU) bool { return c.Same(device.Identity) }); i >= 0 {
		return i
	}
	possible := func(c *choose.GPU) bool { return c.PCI == "" || device.PCI == "" }
	hasItsName := func(c *choose.GPU) bool { return possible(c) && chosen.View(c).Name == device.Description }
	if i := slices.IndexFunc(free, hasItsName); i >= 0 {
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

// rank sorts devices, best first.
func rank(devices []Device, policy choose.Policy) {
	place := func(d Device) int { return policy.DeviceRank(d.Type, d.chosen, d.card != nil) }
	slices.SortStableFunc(devices, func(a, b Device) int { return cmp.Compare(place(a), place(b)) })
}

// checkGPU fails if a GPU is required and none of the devices is one.
func checkGPU(devices []Device, policy choose.Policy, rejected []Rejection) error {
	isGPU := func(d Device) bool { return d.Type == host.Discrete || d.Type == host.Integrated }
	if policy.RequireGPU && !slices.ContainsFunc(devices, isGPU) {
		return choose.Unusable("a GPU is required, and the backends that were loaded have none", rejected...)
	}
	return nil
}
