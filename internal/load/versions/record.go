package versions

import (
	"slices"
	"time"
)

// Record writes into the ledger what a decision has shown. The ledger may have changed since the situation was read.
func (l *Ledger) Record(s Situation, d Decision) {
	for _, loss := range d.Losses {
		e := l.Find(loss.Digest)
		// A version that has started may have lost only for this caller's options, which is nothing to the others.
		if e == nil || !loss.Broken && (e.Started() || d.Run == nil) {
			continue
		}
		e.Problem = loss.Cause.Error()
		e.Passed = loss.Passed
		e.Broken = loss.Broken
	}
	if d.Run == nil {
		return
	}
	e := l.Add(*s.Ledger.Find(d.Run.Digest))
	e.Problem = ""
	e.Passed = true
	e.Broken = false
	for _, attempt := range append(d.Carried, *d.Run) {
		e.Note(s.Outcomes[attempt].Started)
	}
	l.noteApplication(s.Caller.Key, e.Digest)
}

// Surplus returns the versions that the store need not keep. It keeps
//   - the current version and one to fall back on;
//   - the one that was offered last, which may still be arriving;
//   - the pinned one, and the one that each application with pins of its own started last;
//   - one that has started something which no better version has;
//   - those inherited after cutoff, since nothing tells yet which applications use them.
//
// The caller also spares those that are running.
func (l *Ledger) Surplus(cutoff time.Time) []*Entry {
	var surplus []*Entry
	var covered []Use
	used := 0
	for _, e := range l.order(Caller{}, "") {
		isLatest := func(a Application) bool { return len(a.Started) > 0 && a.Started[0] == e.Digest }
		isUncovered := func(use Use) bool { return !slices.Contains(covered, use) }
		switch {
		case e.used() && used < 2, e == l.Versions[0], e.Digest == l.Pinned:
		case slices.ContainsFunc(l.Applications, isLatest), slices.ContainsFunc(e.uses(), isUncovered):
		case !e.Inherited.IsZero() && e.Inherited.After(cutoff):
		case used == 0 && e.Problem == "" && !e.Inherited.IsZero():
			// The earliest loaders kept no record of what they started.
		default:
			surplus = append(surplus, e)
			continue
		}
		if e.used() && !e.Broken {
			used++
			covered = append(covered, e.uses()...)
		}
	}
	return surplus
}
