package loader

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// foundation is a CPU bundle weighed against a host. A platform has two where two compilers built it, and a process
// holds one of them, with the backends that were built for its core.
type foundation struct {
	base        bundles.Bundle
	core, level bundles.Part
	// project holds the libraries of a project that carries ggml. Its programs are fetched when one is run.
	project, programs []bundles.Part
	refused           *refusal
}

// weighFoundations lists the platform's CPU bundles, with the usual one first. It fails if the host can run none.
func (c *chooser) weighFoundations() *refusal {
	var platforms []matrix.Platform
	for _, bundle := range c.index.Bundles {
		if bundle.Backend == matrix.CPU && bundle.Platform == c.host.Platform {
			c.foundations = append(c.foundations, c.weighFoundation(bundle))
		} else if bundle.Backend == matrix.CPU && !slices.Contains(platforms, bundle.Platform) {
			platforms = append(platforms, bundle.Platform)
		}
	}
	if len(c.foundations) == 0 {
		return refuse(ReasonNotInRelease, "the release is for %s, not for %s; get one for this kind of machine",
			cmp.Or(join(platforms), "no platform"), c.host.Platform)
	}
	slices.SortStableFunc(c.foundations, func(a, b *foundation) int { return c.compareVariants(a.base, b.base) })
	first := c.foundations[0]
	for _, f := range c.foundations[1:] {
		switch {
		case f.core.ID == c.heldCore:
		case c.variant != "" && first.base.Variant == c.variant:
			f.refused = refuse(ReasonOtherVariant, "it needs ggml's %s core, and variant %s was asked for",
				f.base.ABI.Compiler, c.variant)
		case len(f.project) < len(first.project):
			f.refused = refuse(ReasonNotInRelease,
				"it needs ggml's %s core, for which the release lacks the application's own libraries", f.base.ABI.Compiler)
		}
	}
	if slices.ContainsFunc(c.foundations, func(f *foundation) bool { return f.refused == nil }) {
		return nil
	}
	return first.refused
}

func (c *chooser) weighFoundation(base bundles.Bundle) *foundation {
	ofKind := func(kind bundles.Kind) []bundles.Part {
		return slices.DeleteFunc(c.index.PartsOf(base), func(p bundles.Part) bool { return p.Kind != kind })
	}
	f := &foundation{base: base}
	for _, part := range ofKind(bundles.KindProject) {
		if part.Variant == bundles.Programs {
			f.programs = append(f.programs, part)
		} else {
			f.project = append(f.project, part)
		}
	}
	cores := ofKind(bundles.KindCore)
	if len(cores) == 0 {
		f.refused = refuse(ReasonNotInRelease, "the release has no core for %s; get a whole copy of it", c.host.Platform)
		return f
	}
	f.core = cores[0]
	f.refused = unmet(base.Requires, c.host)
	if f.refused == nil {
		f.level, f.refused = c.bestLevel(ofKind(bundles.KindLevel))
	}
	if f.refused != nil && f.core.Core != "" {
		f.refused.message = fmt.Sprintf("it needs ggml's %s core: %s", f.core.Core, f.refused.message)
	}
	return f
}

func (c *chooser) bestLevel(levels []bundles.Part) (bundles.Part, *refusal) {
	slices.SortStableFunc(levels, func(a, b bundles.Part) int { return cmp.Compare(b.Rank, a.Rank) })
	var names []string
	var why *refusal
	for _, level := range levels {
		names = append(names, level.Level)
		if c.level != "" && level.Level != c.level {
			continue
		}
		why = unmet(level.Requires, c.host)
		if why == nil {
			return level, nil
		}
		why.message = fmt.Sprintf("level %s: %s", level.Level, why.message)
		if known := matrix.Levels(c.host.Platform); len(known) > 0 && known[0].Name != level.Level {
			why.message += "; use a lower level, such as " + known[0].Name
		}
	}
	return bundles.Part{}, cmp.Or(why,
		refuse(ReasonNotInRelease, "the release has no level %s; it has %s", c.level, cmp.Or(join(names), "none")))
}

// foundationOf returns the one that the bundle was built for, or nil.
func (c *chooser) foundationOf(bundle bundles.Bundle) *foundation {
	for _, f := range c.foundations {
		if bundle.ABI.Equal(f.base.ABI) && slices.Contains(bundle.Parts, f.core.ID) {
			return f
		}
	}
	return nil
}

// keepOneCore settles on a foundation, and turns away the backends of the other.
func (c *chooser) keepOneCore() *foundation {
	usable := slices.DeleteFunc(slices.Clone(c.foundations), func(f *foundation) bool { return f.refused != nil })
	best := slices.MinFunc(usable, func(a, b *foundation) int { return slices.Compare(c.shortfalls(a), c.shortfalls(b)) })
	held := best
	if i := slices.IndexFunc(usable, func(f *foundation) bool { return f.core.ID == c.heldCore }); i >= 0 {
		held = usable[i]
	}
	for _, next := range c.usable() {
		switch {
		case next.foundation == held:
		case held != best:
			next.refused = refuse(
				ReasonABIMismatch,
				"it needs ggml's %s core, and this process has loaded the %s one; name the backend before ggml is loaded",
				next.bundle.ABI.Compiler,
				held.base.ABI.Compiler,
			)
		case position(c.only, next.backend()) >= 0:
			next.refused = refuse(
				ReasonABIMismatch,
				"it needs ggml's %s core and another backend that was asked for needs the %s one, and a process holds only one core; ask for one of the two",
				next.bundle.ABI.Compiler,
				best.base.ABI.Compiler,
			)
		default:
			next.refused = refuse(
				ReasonOutranked,
				"it needs ggml's %s core, and the backends of the %s core suit this machine better; %s=%s uses this one",
				next.bundle.ABI.Compiler,
				best.base.ABI.Compiler,
				backendVariable,
				next.backend(),
			)
		}
	}
	return held
}

// shortfalls measures how badly a foundation's backends serve the host, the weightiest measure first: the named backends
// that it lacks, the discrete cards that it leaves idle, and then for each type of device its best backend's place.
func (c *chooser) shortfalls(f *foundation) []int {
	usable := c.usable()
	place := func(serves func(*candidate) bool) int {
		i := slices.IndexFunc(usable, func(next *candidate) bool { return next.foundation == f && serves(next) })
		return int(min(uint(i), uint(len(usable))))
	}
	lacks := func(serves func(*candidate) bool) int {
		if place(serves) < len(usable) {
			return 0
		}
		return 1
	}
	var measures []int
	for _, name := range c.named() {
		measures = append(measures, lacks(func(next *candidate) bool { return covers(name, next.backend()) }))
	}
	idle := 0
	for _, card := range c.cards {
		if card.Type == host.Discrete {
			idle += lacks(func(next *candidate) bool { return slices.Contains(next.cards, card) })
		}
	}
	measures = append(measures, idle)
	for _, kind := range []host.DeviceType{host.Discrete, host.Integrated, host.Software} {
		measures = append(measures, place(func(next *candidate) bool {
			return slices.ContainsFunc(next.cards, func(card *card) bool { return card.Type == kind })
		}))
	}
	return append(measures,
		place(func(next *candidate) bool { return next.driver.API == "" && next.traits.Priority > 0 }))
}

// withNeededCores drops, from one platform's bundles, a CPU bundle whose core none of the other bundles rests on.
// If there are no others, the variant's CPU bundle stays, or else the usual one.
func withNeededCores(chosen []bundles.Bundle, variant string) []bundles.Bundle {
	isCPU := func(b bundles.Bundle) bool { return b.Backend == matrix.CPU }
	needed := slices.DeleteFunc(slices.Clone(chosen), isCPU)
	if i := slices.IndexFunc(
		chosen,
		func(b bundles.Bundle) bool { return isCPU(b) && b.Variant == variant },
	); i >= 0 &&
		variant != "" {
		needed = append(needed, chosen[i])
	} else if len(
		needed,
	) == 0 {
		needed = chosen[:1]
	}
	return slices.DeleteFunc(slices.Clone(chosen), func(b bundles.Bundle) bool {
		return isCPU(b) && !slices.ContainsFunc(needed, func(other bundles.Bundle) bool { return other.ABI.Equal(b.ABI) })
	})
}
