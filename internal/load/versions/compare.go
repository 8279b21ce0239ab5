package versions

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Card is a GPU that a version drives.
type Card struct {
	Name string
	host.Identity
	// Routes are the version's backends that can drive it.
	Routes []matrix.Backend
}

func cardNames(cards []Card) []string {
	var names []string
	for _, card := range cards {
		names = append(names, card.Name)
	}
	return names
}

// isFallback holds for a version that may hold another back.
func (s Situation) isFallback(e *Entry) bool {
	trusted := !e.Borrowed && !s.Ledger.cameByUntrustedRecall(s.Caller, e)
	return trusted && !e.Broken && !s.Caller.isWithdrawn(e) && (e.Started() || !e.Inherited.IsZero() && e.Problem == "")
}

// lacking returns what the older version was used for, the caller does not rule out, and is not among have.
func (s Situation) lacking(have []Use, older *Entry) []Use {
	return base.Filter(older.uses(), func(use Use) bool {
		excluded := use.Backend != "" && s.Excludes != nil && s.Excludes(use.Backend)
		return !excluded && !use.Runtimes && use.Backend != matrix.CPU && !slices.Contains(have, use)
	})
}

// compare checks the version that has passed against each that it would replace. If one of those can do something here
// and now that it cannot, that one runs instead.
func (d *Decision) compare(s Situation, e *Entry, order []*Entry) {
	own := *d.Run
	d.Run = nil
	for _, older := range order[slices.Index(order, e)+1:] {
		if !s.isFallback(older) {
			continue
		}
		loss := d.compareStarts(s, own, older)
		if loss == nil && d.Try == nil {
			loss = d.compareUses(s, own, older)
		}
		if d.Try != nil {
			return
		}
		if loss == nil {
			continue
		}
		// The older version must also do for the caller's own start.
		instead := Decision{}
		if instead.settle(s, Attempt{Digest: older.Digest}) {
			*d = Decision{Try: instead.Try, Run: instead.Run, Losses: append(d.Losses, *loss)}
			return
		}
	}
	d.Run = &own
}

// outcome returns how an attempt ended. If it has not been made, it becomes the next step.
func (d *Decision) outcome(s Situation, attempt Attempt) (outcome Outcome, made bool) {
	outcome, made = s.Outcomes[attempt]
	if !made {
		d.Try = &attempt
	}
	return outcome, made
}

// compareStarts returns what the caller's own start would lose: a card, or a backend that failed.
func (d *Decision) compareStarts(s Situation, own Attempt, older *Entry) *Loss {
	newer := s.Outcomes[own]
	if !mayDoBetter(older, newer) {
		return nil
	}
	other, made := d.outcome(s, Attempt{Digest: older.Digest})
	if !made || other.Err != nil {
		return nil
	}
	lose := func(format string, args ...any) *Loss {
		return &Loss{Digest: own.Digest, Cause: fmt.Errorf(format, args...), Passed: true}
	}
	for _, backend := range other.Backends {
		if why := newer.Failed[backend.Family()]; why != "" {
			return lose("%s works in %s and not in this version: %s", backend, older, why)
		}
	}
	driven := slices.Clone(newer.Cards)
	for _, card := range other.Cards {
		if i := slices.IndexFunc(driven, card.isSame); i >= 0 {
			driven = slices.Delete(driven, i, i+1)
			continue
		}
		var why string
		for _, route := range card.Routes {
			why = cmp.Or(why, newer.Rejected[route.Family()])
		}
		return lose("%s drives %s and this version does not: %s", older, card.Name,
			cmp.Or(why, "it has no backend that does"))
	}
	return nil
}

func (c Card) isSame(other Card) bool {
	return c.Same(other.Identity) || c.Name == other.Name && (c.PCI == "" || other.PCI == "")
}

// mayDoBetter spares the trial of an older version whose record shows nothing that the newer one lacks.
func mayDoBetter(older *Entry, newer Outcome) bool {
	idle := slices.Clone(older.GPUs)
	for _, name := range cardNames(newer.Cards) {
		if i := slices.Index(idle, name); i >= 0 {
			idle = slices.Delete(idle, i, i+1)
		}
	}
	failed := func(backend matrix.Backend) bool { return newer.Failed[backend.Family()] != "" }
	return !older.Started() || len(idle) > 0 || slices.ContainsFunc(older.Backends, failed)
}

// compareUses tries the newer version for all else that the older one was used for: its programs, and the backends
// and levels that other starts asked for.
func (d *Decision) compareUses(s Situation, own Attempt, older *Entry) *Loss {
	have := slices.Concat(s.Ledger.Find(own.Digest).uses(), s.Outcomes[own].uses())
	for _, use := range s.lacking(have, older) {
		attempt := Attempt{Digest: own.Digest, Wait: own.Wait, Whole: true, Use: use}
		newer, made := d.outcome(s, attempt)
		if !made {
			return nil
		}
		if newer.Postponed {
			return &Loss{Digest: own.Digest, Cause: newer.Err}
		}
		if newer.Err != nil || newer.ExitStatus != 0 {
			other, made := d.outcome(s, Attempt{Digest: older.Digest, Use: use})
			if !made {
				return nil
			}
			if broken, cause := regression(newer, other); cause != nil {
				cause = fmt.Errorf("%s works in %s and not in this version: %w", use, older, cause)
				return &Loss{Digest: own.Digest, Cause: cause, Passed: !broken, Broken: broken}
			}
		}
		if newer.Err == nil {
			d.Carried = append(d.Carried, attempt)
		}
	}
	return nil
}

// regression says how the newer version does worse at one use. A program that has no --version fails in both alike.
func regression(newer, older Outcome) (broken bool, cause error) {
	switch {
	case older.Err != nil:
		return false, nil //nolint:nilerr // What did not work before is no loss.
	case newer.Err != nil:
		return newer.Broken, newer.Err
	case older.ExitStatus == 0:
		return true, fmt.Errorf("it ends at once, with status %d", newer.ExitStatus)
	}
	return false, nil
}
