package loader

import (
	"context"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// findRival returns a stored version that runs something here and now which own does not, and says what that is.
// The ledger only hints at which version that may be. One is tried at most, as a trial can take minutes.
func (sh *shelf) findRival(ctx context.Context, own *rehearsal) (rival *rehearsal, loss error) {
	for _, v := range sh.ranked() {
		if v.Digest == own.release.digest || v.RolledBack || v.Problem != "" || !mayDoBetter(v, own) {
			continue
		}
		stored, err := sh.read(ctx, v)
		if err != nil {
			continue
		}
		r := *stored
		r.offline = true
		if planned, err := r.pick(ctx, r.settings); err != nil || lossAgainst(planned, own, &r) == nil {
			continue
		}
		if rival, err = r.rehearse(ctx, caution{forLater: own.forLater}); err != nil {
			continue
		}
		loss = lossAgainst(rival.choice, own, &r)
		if loss == nil {
			return nil, nil
		}
		return rival, loss
	}
	return nil, nil
}

// mayDoBetter also holds for a version of which nothing is known, such as one that an older loader stored.
func mayDoBetter(v *store.Version, own *rehearsal) bool {
	lacking := slices.Clone(v.GPUs)
	for _, name := range cardNames(drivenCards(own.choice)) {
		if i := slices.Index(lacking, name); i >= 0 {
			lacking = slices.Delete(lacking, i, i+1)
		}
	}
	return len(v.Backends) == 0 || len(lacking) > 0 ||
		slices.ContainsFunc(v.Backends, func(b matrix.Backend) bool { return own.setback(b) != nil })
}

// lossAgainst says what is lost by using own in place of the other release's choice: a card, or a backend that failed.
func lossAgainst(other *Choice, own *rehearsal, r *release) error {
	for _, plan := range other.plans {
		if why := own.setback(plan.backend()); why != nil {
			return fmt.Errorf("%s works in %s and not in this version: %s", plan.backend(), r, why.Message)
		}
	}
	driven := drivenCards(own.choice)
	for _, lost := range drivenCards(other) {
		i := slices.IndexFunc(driven, func(c *card) bool {
			return c.Same(lost.Identity) || c.Name == lost.Name && (c.PCI == "" || lost.PCI == "")
		})
		if i >= 0 {
			driven = slices.Delete(driven, i, i+1)
			continue
		}
		cause := "it has no backend that does"
		for _, rejection := range own.rejections() {
			if slices.ContainsFunc(
				lost.Routes,
				func(b matrix.Backend) bool { return b.Family() == rejection.Backend.Family() },
			) {
				cause = rejection.String()
			}
		}
		return fmt.Errorf("%s drives %s and this version does not: %s", r, lost.Name, cause)
	}
	return nil
}

// setback returns how the backend failed to arrive or to pass, unless another of its family has taken its place.
func (h *rehearsal) setback(backend matrix.Backend) *Rejection {
	if len(h.failed) == 0 ||
		slices.ContainsFunc(h.choice.Chosen, func(b matrix.Backend) bool { return b.Family() == backend.Family() }) {
		return nil
	}
	for _, bundle := range h.release.index.Bundles {
		for key, why := range h.failed {
			if key.bundle == bundle.String() && bundle.Backend.Family() == backend.Family() {
				return new(why.of(bundle))
			}
		}
	}
	return nil
}

// rejections lists the choice's, and then each card's.
func (h *rehearsal) rejections() []Rejection {
	all := slices.Clone(h.choice.Rejected)
	for _, card := range h.choice.Cards {
		all = append(all, card.Rejected...)
	}
	return all
}

func drivenCards(choice *Choice) (cards []*card) {
	for _, plan := range choice.plans {
		for _, card := range plan.cards {
			if !slices.Contains(cards, card) {
				cards = append(cards, card)
			}
		}
	}
	return cards
}

func cardNames(cards []*card) (names []string) {
	for _, card := range cards {
		names = append(names, card.Name)
	}
	return names
}
