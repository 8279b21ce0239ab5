package choose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// CPU is a CPU bundle compared with a host. A platform has two where two compilers built it, and a process holds one
// of them, with the backends that were built for its core.
type CPU struct {
	Bundle bundles.Bundle
	Core   bundles.Part
	Level  bundles.Part
	// Project holds the libraries of a project that carries ggml. Its Programs are fetched when one is run.
	Project  []bundles.Part
	Programs []bundles.Part

	refused *Refusal
}

// Parts are those that every choice loads.
func (c CPU) Parts() []bundles.Part { return append([]bundles.Part{c.Core, c.Level}, c.Project...) }

// OfKind returns the parts of one kind.
func OfKind(parts []bundles.Part, kind bundles.Kind) []bundles.Part {
	return base.Filter(parts, func(part bundles.Part) bool { return part.Kind == kind })
}

// evaluateCPUs lists the platform's CPU bundles, with the usual one first. It fails if the host can run none.
func (c *selection) evaluateCPUs() *Refusal {
	var others []matrix.Platform
	for _, bundle := range c.index.Bundles {
		switch {
		case bundle.Backend != matrix.CPU:
		case bundle.Platform == c.host.Platform:
			c.cpus = append(c.cpus, c.evaluateCPU(bundle))
		case !slices.Contains(others, bundle.Platform):
			others = append(others, bundle.Platform)
		}
	}
	if len(c.cpus) == 0 {
		remedy := cmp.Or(emulationNotice(c.host), "get one for this kind of machine")
		return Refuse(ReasonNotInRelease, "the release is for %s, not for %s; %s",
			cmp.Or(base.Join(others), "no platform"), c.host.Platform, remedy)
	}
	slices.SortStableFunc(c.cpus, func(a, b *CPU) int { return c.compareVariants(a.Bundle, b.Bundle) })
	first := c.cpus[0]
	for _, cpu := range c.cpus[1:] {
		compiler := cpu.Bundle.ABI.Compiler
		switch {
		case cpu.Core.ID == c.policy.LoadedCore:
		case c.policy.Variant != "" && first.Bundle.Variant == c.policy.Variant:
			cpu.refused = Refuse(ReasonOtherVariant, "it needs ggml's %s core, and variant %s was asked for",
				compiler, c.policy.Variant)
		case len(cpu.Project) < len(first.Project):
			cpu.refused = Refuse(ReasonNotInRelease,
				"it needs ggml's %s core, for which the release lacks the application's own libraries", compiler)
		}
	}
	if slices.ContainsFunc(c.cpus, func(cpu *CPU) bool { return cpu.refused == nil }) {
		return nil
	}
	return first.refused
}

func (c *selection) evaluateCPU(bundle bundles.Bundle) *CPU {
	parts := c.index.PartsOf(bundle)
	cpu := &CPU{Bundle: bundle}
	for _, part := range OfKind(parts, bundles.KindProject) {
		if part.Variant == bundles.Programs {
			cpu.Programs = append(cpu.Programs, part)
		} else {
			cpu.Project = append(cpu.Project, part)
		}
	}
	cores := OfKind(parts, bundles.KindCore)
	if len(cores) == 0 {
		cpu.refused = Refuse(ReasonNotInRelease, "the release has no core for %s; get a whole copy of it", c.host.Platform)
		return cpu
	}
	cpu.Core = cores[0]
	cpu.refused = unmet(bundle.Requires, c.host)
	if cpu.refused == nil {
		cpu.Level, cpu.refused = c.bestLevel(Levels(parts))
	}
	if cpu.refused != nil && cpu.Core.Core != "" {
		cpu.refused.Message = fmt.Sprintf("it needs ggml's %s core: %s", cpu.Core.Core, cpu.refused.Message)
	}
	return cpu
}

// Levels returns the CPU levels among the parts, best first.
func Levels(parts []bundles.Part) []bundles.Part {
	levels := OfKind(parts, bundles.KindLevel)
	slices.SortStableFunc(levels, func(a, b bundles.Part) int { return cmp.Compare(b.Rank, a.Rank) })
	return levels
}

func (c *selection) bestLevel(levels []bundles.Part) (bundles.Part, *Refusal) {
	wanted := c.policy.Level
	var names []string
	var why *Refusal
	for _, level := range levels {
		names = append(names, level.Level)
		if wanted != "" && level.Level != wanted {
			continue
		}
		why = unmet(level.Requires, c.host)
		if why == nil {
			return level, nil
		}
		why.Message = fmt.Sprintf("level %s: %s", level.Level, why.Message)
		if known := matrix.Levels(c.host.Platform); len(known) > 0 && known[0].Name != level.Level {
			why.Message += "; use a lower level, such as " + known[0].Name
		}
	}
	if why == nil {
		why = Refuse(ReasonNotInRelease, "the release has no level %s; it has %s", wanted, cmp.Or(base.Join(names), "none"))
	}
	return bundles.Part{}, why
}
