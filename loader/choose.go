package loader

import (
	"cmp"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Choose says what a release would load on a described machine. It reads nothing but its arguments.
// With an [*UnusableError] it still returns the choice, as far as it got.
func Choose(index *bundles.Index, machine *host.Description, options ...Option) (*Choice, error) {
	s := apply(options)
	s.override = machine.Variables[backendVariable]
	if err := s.resolve(index); err != nil {
		return nil, err
	}
	return choose(index, machine, s, s.replayed)
}

type chooser struct {
	*settings
	index       *bundles.Index
	host        *host.Description
	failed      failures
	cards       []*card
	foundations []*foundation
	candidates  []*candidate
	choice      *Choice
}

func choose(index *bundles.Index, h *host.Description, s *settings, failed failures) (*Choice, error) {
	if err := checkPins(index, s); err != nil {
		return nil, err
	}
	if (bundles.Bundle{Variant: s.variant}).IsLinked() {
		return nil, fault.Inputf(
			"variant %s is for programs that load no backends, so it can only be installed; leave the variant out",
			s.variant,
		)
	}
	view := loadable(index)
	if len(view.Bundles) == 0 && len(index.Bundles) > 0 {
		return nil, fault.Inputf(
			"%s is a linked bundle, for programs that load no backends; give the loader the release that it came from",
			index.Bundles[0],
		)
	}
	index = view
	// A full description must give the choice that Open makes from the few drivers it asks.
	apis := question(index, h.Platform, s).APIs
	asked := *h
	asked.Drivers = nil
	for _, api := range apis {
		asked.Drivers = append(asked.Drivers, h.Driver(api))
	}
	h = &asked
	choice := &Choice{
		Platform: h.Platform,
		GGML:     index.GGML,
		Project:  index.Project,
		Chosen:   []matrix.Backend{},
		Rejected: []Rejection{},
		Cards:    []Card{},
		Parts:    []Part{},
	}
	c := &chooser{settings: s, index: index, host: h, failed: failed, cards: mergeCards(h), choice: choice}
	if why := c.weighFoundations(); why != nil {
		choice.Rejected = append(choice.Rejected, why.of(bundles.Bundle{Backend: matrix.CPU}))
		return choice, &UnusableError{"the release cannot run on this " + string(h.Platform) + " machine:", choice.Rejected}
	}
	for _, bundle := range index.Bundles {
		if bundle.Platform == h.Platform && bundle.Backend != matrix.CPU {
			c.candidates = append(c.candidates, c.weigh(bundle))
		}
	}
	slices.SortStableFunc(c.candidates, c.compare)
	choice.foundation = *c.keepOneCore()
	choice.Level = choice.level.Level
	c.keepOnePerFamily()
	c.assignCards()
	c.record()
	return choice, c.checkDemands()
}

// compareVariants puts the variant asked for first, then those made for this hardware, then the plain bundle.
func (c *chooser) compareVariants(a, b bundles.Bundle) int {
	rank := func(variant string) int {
		switch {
		case variant != "" && variant == c.variant:
			return 0
		case slices.Contains(hardwareVariants, variant):
			return 1
		case variant == "":
			return 2
		}
		return 3
	}
	return cmp.Compare(rank(a.Variant), rank(b.Variant))
}

func (c *chooser) compare(a, b *candidate) int {
	// A backend that is not named sorts after those that are.
	place := func(next *candidate) uint { return uint(position(c.named(), next.backend())) }
	return cmp.Or(
		cmp.Compare(place(a), place(b)),
		cmp.Compare(b.traits.Priority, a.traits.Priority),
		c.compareVariants(a.bundle, b.bundle),
	)
}

func (c *chooser) usable() []*candidate {
	return slices.DeleteFunc(slices.Clone(c.candidates), func(next *candidate) bool { return next.refused != nil })
}

// keepOnePerFamily settles between bundles such as cuda12 and cuda13, whose modules and devices have the same names.
// The one that drives more cards stays.
func (c *chooser) keepOnePerFamily() {
	best := map[string]*candidate{}
	for _, next := range c.usable() {
		if family := next.traits.Family; best[family] == nil || len(next.cards) > len(best[family].cards) {
			best[family] = next
		}
	}
	for _, next := range c.usable() {
		if winner := best[next.traits.Family]; winner != next {
			next.refused = refuse(ReasonOutranked,
				"%s is used in its place, and one process holds only one of the two", winner.bundle)
			if len(winner.cards) > len(next.cards) {
				next.refused.message += "; that one drives more of the cards"
			}
		}
	}
}

// assignCards gives each card its routes, and chooses the best of them.
func (c *chooser) assignCards() {
	usable := c.usable()
	first := map[*card]int{}
	for _, card := range c.cards {
		routes := slices.DeleteFunc(
			slices.Clone(usable),
			func(next *candidate) bool { return !slices.Contains(next.cards, card) },
		)
		if i := slices.IndexFunc(
			routes,
			func(next *candidate) bool { return next.rules.BestFor == card.vendor },
		); i > 0 && card.vendor != "" &&
			len(c.only)+len(c.prefer) == 0 {
			routes = slices.Concat(routes[i:i+1], routes[:i], routes[i+1:])
		}
		card.Routes = []matrix.Backend{}
		first[card] = len(usable)
		for _, route := range routes {
			card.Routes = append(card.Routes, route.backend())
		}
		if len(routes) > 0 {
			first[card] = slices.Index(usable, routes[0])
		}
	}
	slices.SortStableFunc(c.cards, func(a, b *card) int {
		return cmp.Or(compareTypes(a.Type, b.Type), cmp.Compare(first[a], first[b]), cmp.Compare(b.Memory, a.Memory))
	})
	take := func(next *candidate) {
		if !next.chosen {
			next.chosen, c.choice.plans = true, append(c.choice.plans, next)
		}
	}
	for _, card := range c.cards {
		if first[card] < len(usable) {
			take(usable[first[card]])
		}
	}
	for _, next := range usable {
		if next.driver.API == "" && next.traits.Priority > 0 {
			// Nothing tells which cards it drives, so its priority alone places it.
			at := slices.IndexFunc(c.choice.plans, func(other *candidate) bool { return c.compare(next, other) < 0 })
			next.chosen, c.choice.plans = true, slices.Insert(c.choice.plans,
				int(min(uint(at), uint(len(c.choice.plans)))), next)
		} else if c.all || len(c.only) > 0 || next.driver.API == "" {
			take(next)
		} else if card := next.cards[0]; !next.chosen {
			next.refused = refuse(ReasonOutranked, "%s drives %s; %s=%s uses this one",
				card.Routes[0], card.Name, backendVariable, next.backend())
		}
	}
}

func (c *chooser) record() {
	choice := c.choice
	parts := choice.cpuParts()
	for _, plan := range choice.plans {
		choice.Chosen = append(choice.Chosen, plan.backend())
		parts = append(parts, plan.parts...)
		if plan.driver.Notice != "" {
			choice.Notices = append(choice.Notices, plan.driver.Notice)
		}
	}
	choice.Chosen = append(choice.Chosen, matrix.CPU)
	for _, part := range parts {
		choice.Parts = append(choice.Parts, Part{ID: part.ID, Size: part.Archive.Size})
		choice.Download += part.Archive.Size
	}
	for _, card := range c.cards {
		choice.Cards = append(choice.Cards, card.Card)
	}
	offered := []matrix.Backend{matrix.CPU}
	for _, next := range c.candidates {
		offered = append(offered, next.backend())
		if !next.chosen {
			choice.Rejected = append(choice.Rejected, next.refused.of(next.bundle))
		}
	}
	for _, name := range c.only {
		if !slices.ContainsFunc(offered, func(backend matrix.Backend) bool { return covers(name, backend) }) {
			why := refuse(ReasonNotInRelease, "the release has no such bundle for %s, only %s",
				c.host.Platform, join(offered))
			choice.Rejected = append(choice.Rejected, why.of(bundles.Bundle{Backend: name}))
		}
	}
}

// checkDemands turns what the caller insisted on, and did not get, into an error.
func (c *chooser) checkDemands() error {
	choice := c.choice
	lacking := slices.DeleteFunc(slices.Clone(c.only), func(name matrix.Backend) bool {
		return slices.ContainsFunc(choice.Chosen, func(backend matrix.Backend) bool { return covers(name, backend) })
	})
	if len(lacking) > 0 {
		reasons := slices.DeleteFunc(
			slices.Clone(choice.Rejected),
			func(r Rejection) bool { return position(lacking, r.Backend) < 0 },
		)
		return &UnusableError{join(lacking) + " was asked for and cannot be used:", reasons}
	}
	// Whether a backend without a probe has a GPU shows when it is loaded.
	hope := slices.ContainsFunc(choice.plans, func(next *candidate) bool {
		return next.driver.API == "" && (next.traits.Priority > 0 || next.traits.Driver != "" && c.names(next.backend()))
	})
	if c.requireGPU && !hope &&
		!slices.ContainsFunc(c.cards, func(card *card) bool { return card.Type != host.Software && len(card.Routes) > 0 }) {
		if len(choice.Rejected) == 0 {
			return &UnusableError{
				summary: "a GPU is required, and the release has no backend for " + string(
					c.host.Platform,
				) + " that reaches a real one",
			}
		}
		return &UnusableError{"a GPU is required, and none can be used:", choice.Rejected}
	}
	return nil
}
