package loader

import (
	"cmp"
	"slices"
)

// rank sorts devices, best first. Those of a backend with a negative priority come after the CPU, unless asked for.
func (s *settings) rank(devices []Device) {
	place := func(d Device) int {
		asked := s.names(d.Backend) || s.requireGPU && d.card != nil
		if d.plan != nil && d.plan.traits.Priority < 0 && !asked && d.Type != TypeAccelerator {
			return 2*slices.Index(typeOrder, TypeCPU) + 1
		}
		return 2 * slices.Index(typeOrder, d.Type)
	}
	slices.SortStableFunc(devices, func(a, b Device) int { return cmp.Compare(place(a), place(b)) })
}

// heldBack reports whether a backend is kept from stock ggml, which would take its device before the CPU: it ranks after
// the CPU, nobody named it, and no driver has shown that there is hardware for it.
func (s *settings) heldBack(plan *candidate) bool {
	return plan != nil && plan.traits.Priority < 0 && plan.traits.Driver != "" && plan.driver.API == "" &&
		!s.names(plan.backend())
}
