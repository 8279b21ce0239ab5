package versions

import (
	"cmp"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
)

// Caller is what one application brings to a ledger that it shares with others. The zero value accepts every version.
type Caller struct {
	// Key is the same for callers with the same pins and requirements, and "" for one that has none.
	Key string
	// Refused holds, by digest, why a stored version fails those pins and requirements.
	Refused map[string]error
	// Loaded is the digest of the version that the process has loaded, and PinnedDigest the only one that it accepts.
	Loaded       string
	PinnedDigest string
	// Verifies is set if the caller wants signatures. Notice is then the ledger's recall notice, if that passed.
	Verifies bool
	Notice   *recall.Notice
}

func (c Caller) accepts(e *Entry) bool { return c.Refused[e.Digest] == nil }

// isRecalled does not take the word of another application, which may have obeyed a forged notice.
func (c Caller) isRecalled(e *Entry) bool {
	if !e.Recalled || !c.Verifies {
		return e.Recalled
	}
	return c.Notice != nil && c.Notice.Allows(recall.Release{Digest: c.Notice.Index}, e.release())
}

// isWithdrawn holds for a version that the user or the publisher has turned away from.
func (c Caller) isWithdrawn(e *Entry) bool { return e.RolledBack || c.isRecalled(e) }

// cameByUntrustedRecall holds for a version that took over through a recall which the caller cannot verify.
func (l *Ledger) cameByUntrustedRecall(c Caller, e *Entry) bool {
	return slices.ContainsFunc(l.Versions, func(other *Entry) bool {
		return other.Recalled && !c.isRecalled(other) && c.accepts(other) && !e.release().Follows(other.release())
	})
}

// insistsOn reports whether the version is used whatever the source offers and whatever an older one can do.
func (l *Ledger) insistsOn(c Caller, e *Entry) bool {
	return e.Digest == c.Loaded || e.Digest == l.Pinned || e.Digest == c.PinnedDigest
}

// The places in the order of a start.
const (
	placeLoaded = iota
	placePinned
	placeOffered
	placeStarted
	placeUntried
	placeHeld
	placeWithdrawn
)

// order lists the versions that the caller accepts, as a start tries them. offered is a digest, or "".
func (l *Ledger) order(c Caller, offered string) []*Entry {
	place := func(e *Entry) int {
		switch {
		case e.Digest == c.Loaded:
			return placeLoaded
		case e.Digest == l.Pinned:
			return placePinned
		case c.isWithdrawn(e):
			return placeWithdrawn
		case e.Digest == offered:
			return placeOffered
		case e.Broken, e.Problem != "" && !e.Started(), l.cameByUntrustedRecall(c, e):
			return placeHeld
		case e.Started():
			return placeStarted
		}
		return placeUntried
	}
	accepted := base.Filter(l.Versions, c.accepts)
	slices.SortStableFunc(accepted, func(a, b *Entry) int { return cmp.Compare(place(a), place(b)) })
	return accepted
}

// leader returns the last offered version that was put to use, or nil. An offer must not be older than that.
func (l *Ledger) leader(c Caller) *Entry {
	for _, e := range l.Versions {
		if e.used() && c.accepts(e) && !e.Borrowed && !c.isRecalled(e) && !l.cameByUntrustedRecall(c, e) {
			return e
		}
	}
	return nil
}
