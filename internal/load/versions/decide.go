package versions

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// Wait says how long a step may wait for the source.
type Wait int

// The waits.
const (
	NoNetwork Wait = iota
	// Briefly is for when a working version is at hand. What is cut short carries on at a later start.
	Briefly
	Patiently
)

// Situation is all that decides which version runs.
type Situation struct {
	Ledger *Ledger
	Caller Caller
	// Wait is the longest that the caller waits. A start waits briefly, unless it has nothing else.
	Wait Wait
	// Excludes reports whether the caller rules a backend out. It may be nil.
	Excludes func(matrix.Backend) bool

	// Asked says how the source has been asked, if at all. Offered is the digest that it gave, once that is admitted.
	// Unreachable is set if it gave no answer.
	Asked       Wait
	Offered     string
	Unreachable bool
	// Outcomes holds the attempts that have been made.
	Outcomes map[Attempt]Outcome
}

// Attempt is one try of one version: to fetch what this machine needs of it, and to start that in child processes.
type Attempt struct {
	Digest string
	Wait   Wait
	// Whole makes it a failure, and no cause to fetch a lesser backend, if a part does not arrive.
	Whole bool
	// Use is set to try, in place of the caller's own start, something that an older version was used for.
	Use Use
}

// Outcome is how an attempt ended.
type Outcome struct {
	Err error
	// Postponed is set if time ran out, and Broken if the CPU level or a program failed its trial.
	Postponed bool
	Broken    bool
	// ExitStatus is that of a program that was tried and did not crash.
	ExitStatus int

	Started
	// Failed says by family why a backend did not arrive or pass, and Rejected why one is not used for any reason.
	Failed   map[string]string
	Rejected map[string]string
}

// Decision is the next step. With none of Ask, Try and Run set, no version can start.
type Decision struct {
	Ask Wait
	Try *Attempt
	// Run is the attempt that won, and Carried are those that tried the same version for older versions' uses.
	Run     *Attempt
	Carried []Attempt
	// Losses are the versions that were passed over on the way, in order.
	Losses []Loss
}

// Loss says why a version is not the one that runs.
type Loss struct {
	Digest string
	Cause  error
	// Passed is set if it works, and only does worse than another. Broken is set if it failed its trial.
	Passed bool
	Broken bool
}

// Decide returns the version to run, or else what it must learn first. The caller takes that step, adds the result to
// the situation and asks again.
func Decide(s Situation) Decision {
	order := s.Ledger.order(s.Caller, s.Offered)
	first := s.firstRound(order)
	if first.Ask != NoNetwork || first.Try != nil || first.Run != nil || s.Wait == NoNetwork {
		return first
	}
	// No version passed. Try again with the full network timeout, and accept a slower backend.
	if s.Asked == NoNetwork || s.Asked == Briefly && s.Unreachable {
		return Decision{Ask: Patiently}
	}
	var d Decision
	for _, e := range order {
		attempt := Attempt{Digest: e.Digest, Wait: Patiently}
		if d.settle(s, attempt) {
			return d
		}
	}
	return d
}

// firstRound looks for a version that starts at once, and does no worse than the others.
func (s Situation) firstRound(order []*Entry) Decision {
	var d Decision
	postponed := false
	for _, e := range order {
		insisted := s.Ledger.insistsOn(s.Caller, e)
		if !insisted && s.Asked == NoNetwork && s.Wait != NoNetwork {
			// There is a stored version to go on with, so even a patient caller first asks briefly.
			return Decision{Ask: Briefly}
		}
		attempt := s.attemptOf(e, order)
		if postponed {
			attempt = Attempt{Digest: e.Digest}
		}
		if !d.settle(s, attempt) {
			postponed = postponed || s.Outcomes[attempt].Postponed
			continue
		}
		if d.Run != nil && !insisted {
			d.compare(s, e, order)
		}
		return d
	}
	return d
}

// settle reports whether the attempt is the next step or has passed. Otherwise it notes the loss.
func (d *Decision) settle(s Situation, attempt Attempt) bool {
	outcome, made := s.Outcomes[attempt]
	switch {
	case !made:
		d.Try = &attempt
	case outcome.Err == nil:
		d.Run = &attempt
	default:
		d.Losses = append(d.Losses, Loss{Digest: attempt.Digest, Cause: outcome.Err, Broken: outcome.Broken})
		return false
	}
	return true
}

// attemptOf limits the wait for a version that is to take the place of one that works.
func (s Situation) attemptOf(e *Entry, order []*Entry) Attempt {
	sourceFailed := s.Asked != NoNetwork && s.Offered == ""
	if s.Wait == NoNetwork || sourceFailed {
		return Attempt{Digest: e.Digest}
	}
	replaces := slices.ContainsFunc(order, func(other *Entry) bool {
		if other == e || !other.Started() {
			return false
		}
		return !e.Started() || s.isFallback(other) && len(s.lacking(e.uses(), other)) > 0
	})
	if !replaces || s.Ledger.insistsOn(s.Caller, e) {
		return Attempt{Digest: e.Digest, Wait: Patiently}
	}
	return Attempt{Digest: e.Digest, Wait: s.Wait, Whole: !e.Started()}
}
