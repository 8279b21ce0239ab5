package versions

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

// ErrNotStored is wrapped when something would have to be fetched, and may not be.
var ErrNotStored = errors.New("not stored on this machine")

// Stock says what the store holds of the versions.
type Stock interface {
	// CanStart reports whether all that the CPU needs of the version is stored.
	CanStart(e *Entry) bool
	// Unfetched reports whether the version has the parts for a use, and they are not stored.
	Unfetched(e *Entry, use Use) bool
}

// Pin makes later starts use a version, or with "" follow the source again. It undoes a roll-back of that version.
func (l *Ledger) Pin(digest string) error {
	if digest != "" {
		e := l.Find(digest)
		if e == nil {
			return fmt.Errorf("that version is %w any more", ErrNotStored)
		}
		e.RolledBack = false
	}
	l.Pinned = digest
	return nil
}

// works reports whether a start could go on with the version alone, and would not undo a roll-back or a recall.
func works(c Caller, e *Entry, stock Stock) bool {
	proven := e.Started() || e.Passed
	return c.accepts(e) && proven && !e.Broken && !c.isWithdrawn(e) && stock.CanStart(e)
}

// RollBack sets aside the current version, and any later one that a pin had kept from being current.
func (l *Ledger) RollBack(c Caller, current *Entry, stock Stock) error {
	at := slices.IndexFunc(l.Versions, func(e *Entry) bool { return e.Digest == current.Digest })
	earlier := l.Versions[at+1:]
	if at < 0 || !slices.ContainsFunc(earlier, func(e *Entry) bool { return e.Started() && works(c, e, stock) }) {
		return fmt.Errorf("%s cannot be rolled back: an earlier version that works is %w", current, ErrNotStored)
	}
	for _, e := range l.Versions[:at+1] {
		if e.Digest == current.Digest || e.Started() && c.accepts(e) {
			e.RolledBack = true
		}
		if e.RolledBack && e.Digest == l.Pinned {
			l.Pinned = ""
		}
	}
	return nil
}

// Remove drops a version, unless something that has started could then no longer start.
func (l *Ledger) Remove(c Caller, digest string, stock Stock) error {
	e := l.Find(digest)
	if e == nil {
		return fmt.Errorf("that version is %w any more", ErrNotStored)
	}
	if digest == l.Pinned {
		return fault.Inputf("%s is pinned; take the pin away first", e)
	}
	isOnlyOneOf := func(a Application) bool { return a.Key != c.Key && slices.Equal(a.Started, []string{digest}) }
	if slices.ContainsFunc(l.Applications, isOnlyOneOf) {
		return fault.Inputf("%s is the only stored version that an application with other pins has started; "+
			"let that application update first, or give its pins", e)
	}
	if c.accepts(e) && !e.Broken && stock.CanStart(e) {
		if err := l.checkOthersSuffice(c, e, stock); err != nil {
			return err
		}
	}
	l.Drop(digest)
	return nil
}

func (l *Ledger) checkOthersSuffice(c Caller, e *Entry, stock Stock) error {
	others := without(l.order(c, ""), e)
	if !slices.ContainsFunc(others, func(other *Entry) bool { return works(c, other, stock) }) {
		return fault.Inputf("%s is the only stored version that can start and was not rolled back; update first", e)
	}
	// Removing a version accepts the loss of what the newest one no longer has, but not of what is only a download away.
	newest := without(l.Versions, e)[0]
	for _, use := range e.uses() {
		hasUse := func(other *Entry) bool { return slices.Contains(other.uses(), use) }
		if !slices.ContainsFunc(others, hasUse) && stock.Unfetched(newest, use) {
			return fault.Inputf("%s is the only stored version with %s; update first", e, use)
		}
	}
	return nil
}
