package loader

import (
	"cmp"
	"slices"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// rank sorts devices, best first. OpenCL has been seen slower than the CPU on phones, so it leads only when asked for.
func (s *settings) rank(devices []Device) {
	asked := s.requireGPU || position(slices.Concat(s.only, s.prefer), matrix.OpenCL) >= 0
	place := func(d Device) int {
		if d.Backend == matrix.OpenCL && !asked {
			return 2*slices.Index(typeOrder, TypeCPU) + 1
		}
		return 2 * slices.Index(typeOrder, d.Type)
	}
	slices.SortStableFunc(devices, func(a, b Device) int { return cmp.Compare(place(a), place(b)) })
}
