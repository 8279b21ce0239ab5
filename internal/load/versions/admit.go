package versions

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
)

// ErrStale marks an offer that may come from a stale mirror, a replay or a mistaken upload.
var ErrStale = errors.New("stale offer")

// Offer is the version that a source offers now.
type Offer struct {
	Entry Entry
	// Notice is the publisher's recall notice, verified as the index was, and NoticeFiles is what it was read from.
	// It needs to be fetched only if the offer is stale without it.
	Notice      *recall.Notice
	NoticeFiles Files
}

// Check returns an error that wraps [ErrStale] unless the offered version may take over.
func (l *Ledger) Check(c Caller, offer Offer) error {
	offered := &offer.Entry
	if known := l.Find(offered.Digest); known != nil && c.Verifies && c.isRecalled(known) && !c.reinstates(offer) {
		return stale("%s is offered, and its publisher has recalled it", offered)
	}
	leader := l.leader(c)
	if leader == nil || offered.release().Follows(leader.release()) || offer.recalls(leader) {
		return nil
	}
	const remedy = "if that is meant, its publisher must publish it with --take-over"
	if offered.Name != leader.Name {
		return stale("%s is offered, which is another product than the stored %s; %s", offered, leader, remedy)
	}
	return stale("%s is offered, which is older than the stored %s; %s", offered, leader, remedy)
}

func stale(format string, args ...any) error {
	return fault.Mark(fmt.Errorf(format, args...), ErrStale)
}

// reinstates holds if a later notice than the one that recalled the offered version brings it back.
func (c Caller) reinstates(offer Offer) bool {
	notice := offer.Notice
	return notice != nil && notice.Index == offer.Entry.release().Digest && notice.Time.After(c.Notice.Time)
}

func (o Offer) recalls(e *Entry) bool {
	return o.Notice != nil && e.Digest != o.Entry.Digest && o.Notice.Allows(o.Entry.release(), e.release())
}

// Admit lists an offer that has passed [Ledger.Check], and marks the versions that it recalls.
func (l *Ledger) Admit(offer Offer) *Entry {
	for _, e := range l.Versions {
		if offer.recalls(e) {
			e.Recalled = true
		}
	}
	if offer.Notice != nil && !includes(l.Notice, offer.NoticeFiles) {
		l.Notice = offer.NoticeFiles
	}
	e := l.Add(offer.Entry)
	e.Borrowed = false
	leader := l.leader(Caller{})
	if leader == nil || e.release().Follows(leader.release()) {
		e.Recalled = false
		l.Versions = slices.Insert(without(l.Versions, e), 0, e)
		return e
	}
	// An application whose pins refuse the newer versions must not move the other applications back.
	at := slices.IndexFunc(l.Versions, func(other *Entry) bool {
		return other.used() && e.release().Follows(other.release())
	})
	if at >= 0 && at < slices.Index(l.Versions, e) {
		l.Versions = slices.Insert(without(l.Versions, e), at, e)
	}
	return e
}
