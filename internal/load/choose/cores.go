package choose

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
)

// cpuOf returns the CPU bundle whose core the bundle was built for, or nil.
func (c *selection) cpuOf(bundle bundles.Bundle) *CPU {
	for _, cpu := range c.cpus {
		if bundle.ABI.Equal(cpu.Bundle.ABI) && slices.Contains(bundle.Parts, cpu.Core.ID) {
			return cpu
		}
	}
	return nil
}

// keepOneCore chooses a CPU bundle, and turns away the backends of the other.
func (c *selection) keepOneCore() *CPU {
	usable := base.Filter(c.cpus, func(cpu *CPU) bool { return cpu.refused == nil })
	best := slices.MinFunc(usable, func(a, b *CPU) int { return slices.Compare(c.shortfalls(a), c.shortfalls(b)) })
	kept := best
	if i := slices.IndexFunc(usable, func(cpu *CPU) bool { return cpu.Core.ID == c.policy.LoadedCore }); i >= 0 {
		kept = usable[i]
	}
	for _, next := range c.usable() {
		needed := next.Bundle.ABI.Compiler
		used := kept.Bundle.ABI.Compiler
		switch {
		case next.cpu == kept:
		case kept != best:
			next.refused = Refuse(ReasonABIMismatch, "it needs ggml's %s core, and this process has loaded the %s one; "+
				"name the backend before ggml is loaded", needed, used)
		case Lists(c.policy.Only, next.Backend()):
			next.refused = Refuse(ReasonABIMismatch, "it needs ggml's %s core and another backend that was asked for "+
				"needs the %s one, and a process holds only one core; ask for one of the two", needed, used)
		default:
			next.refused = Refuse(ReasonOutranked, "it needs ggml's %s core, and the backends of the %s core suit "+
				"this machine better; %s=%s uses this one", needed, used, BackendVariable, next.Backend())
		}
	}
	return kept
}

// shortfalls measures how badly the backends of one core serve the host, the most important measure first: the named
// backends that it lacks, the discrete cards that it leaves idle, and for each type of device its best backend's place.
func (c *selection) shortfalls(cpu *CPU) []int {
	usable := c.usable()
	place := func(serves func(*Candidate) bool) int {
		return indexOrEnd(usable, func(next *Candidate) bool { return next.cpu == cpu && serves(next) })
	}
	lacks := func(serves func(*Candidate) bool) int {
		if place(serves) < len(usable) {
			return 0
		}
		return 1
	}
	var measures []int
	for _, name := range c.policy.named() {
		measures = append(measures, lacks(func(next *Candidate) bool { return Covers(name, next.Backend()) }))
	}
	idle := 0
	for _, gpu := range c.gpus {
		if gpu.Type == host.Discrete {
			idle += lacks(func(next *Candidate) bool { return slices.Contains(next.GPUs, gpu) })
		}
	}
	measures = append(measures, idle)
	for _, kind := range []host.DeviceType{host.Discrete, host.Integrated, host.Software} {
		measures = append(measures, place(func(next *Candidate) bool {
			return slices.ContainsFunc(next.GPUs, func(gpu *GPU) bool { return gpu.Type == kind })
		}))
	}
	needsNoCard := func(next *Candidate) bool { return next.Driver.API == "" && next.Traits.Priority > 0 }
	return append(measures, place(needsNoCard))
}
