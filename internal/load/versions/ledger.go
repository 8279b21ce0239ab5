// Package versions holds the rules for the versions of a release that a machine has stored: which one runs, which
// offer may take over, and which ones the store keeps. It does no I/O, and every command asks it.
package versions

import (
	"bytes"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const (
	// Format is that of versions.json. Keys may be added without a new one.
	Format = 1
	// revision counts such additions. A ledger without it does not say which applications use its versions.
	revision = 2

	mostSignatures = 8
	mostRollBacks  = 32
)

// Ledger lists the stored versions of one source.
type Ledger struct {
	Format   int `json:"format"`
	Revision int `json:"revision,omitempty"`
	// Versions starts with the one that the source offered last.
	Versions []*Entry `json:"versions"`
	// Pinned and Opened are digests: of the version that the user pinned, and of the one that was opened last.
	Pinned string `json:"pinned,omitempty"`
	Opened string `json:"opened,omitempty"`
	// RolledBack holds the digests of removed versions that were rolled back, in case the source offers them again.
	RolledBack []string `json:"rolled_back,omitempty"`
	// Applications are those that accept only some versions, the latest to start first.
	Applications []Application `json:"applications,omitempty"`
	// Notice holds the last recall notice that was obeyed, and its signature.
	Notice Files `json:"notice,omitempty"`
}

// Files holds small files by name.
type Files = map[string][]byte

// Application stands for the callers that have the same pins and requirements.
type Application struct {
	Key string `json:"key"`
	// Started holds the digests of the stored versions that it has started, the latest first.
	Started []string `json:"started"`
}

// Entry is one index that a source has given, and what is known of it on this machine.
type Entry struct {
	Digest  string    `json:"digest"`
	Name    string    `json:"name"`
	Version string    `json:"version"`
	GGML    string    `json:"ggml"`
	Fetched time.Time `json:"fetched"`
	// Companions holds the small files that were read with the index, such as its signature. There are several sets
	// where the same index was signed again, as applications may pin either key.
	Companions []Files `json:"companions"`

	// These say what has started from it. Backends is empty until something has.
	Backends []matrix.Backend `json:"backends,omitempty"`
	GPUs     []string         `json:"gpus,omitempty"`
	Levels   []string         `json:"levels,omitempty"`
	Programs []string         `json:"programs,omitempty"`
	Runtimes bool             `json:"runtimes,omitempty"`
	// Installed is set once it has been laid out in a folder.
	Installed bool `json:"installed,omitempty"`

	// Problem says why another version was used in its place.
	Problem string `json:"problem,omitempty"`
	// Passed and Broken give the result of its last trial, if it has had one.
	Passed     bool `json:"passed,omitempty"`
	Broken     bool `json:"broken,omitempty"`
	RolledBack bool `json:"rolled_back,omitempty"`
	Recalled   bool `json:"recalled,omitempty"`

	// Inherited is when it was first seen in a ledger of an earlier revision.
	Inherited time.Time `json:"inherited,omitzero"`
	// Borrowed is set if it was stored under this source's URL without the query, so it may be another source's.
	Borrowed bool `json:"borrowed,omitempty"`
}

// NewLedger returns an empty one.
func NewLedger() *Ledger { return &Ledger{Format: Format, Revision: revision} }

// Upgrade brings a ledger of an earlier revision up to this one.
func (l *Ledger) Upgrade(now time.Time) {
	if l.Revision >= revision {
		return
	}
	l.Revision = revision
	for _, e := range l.Versions {
		e.Inherited = now
		e.Broken = e.Problem != "" && !e.Started()
	}
}

// Borrow returns a ledger with the inherited versions. Earlier loaders left a URL's query out of its name in the store.
func (l *Ledger) Borrow() *Ledger {
	borrowed := NewLedger()
	for _, e := range l.Versions {
		if !e.Inherited.IsZero() {
			entry := *e
			entry.Borrowed = true
			borrowed.Versions = append(borrowed.Versions, &entry)
		}
	}
	if borrowed.Find(l.Pinned) != nil {
		borrowed.Pinned = l.Pinned
	}
	return borrowed
}

// Started reports whether anything has started from the version.
func (e *Entry) Started() bool { return len(e.Backends) > 0 }

func (e *Entry) used() bool { return e.Started() || e.Installed }

func (e *Entry) String() string { return Version{Name: e.Name, Version: e.Version}.String() }

func (e *Entry) release() recall.Release {
	return recall.Release{Name: e.Name, Version: e.Version, Digest: "sha256:" + e.Digest}
}

// Find returns the version with the digest, or nil.
func (l *Ledger) Find(digest string) *Entry {
	if i := slices.IndexFunc(l.Versions, func(e *Entry) bool { return e.Digest == digest }); i >= 0 {
		return l.Versions[i]
	}
	return nil
}

// Add returns the ledger's entry for a version that was read, which comes last if it is new.
func (l *Ledger) Add(read Entry) *Entry {
	e := l.Find(read.Digest)
	if e == nil {
		e = &Entry{Digest: read.Digest, Name: read.Name, Version: read.Version, GGML: read.GGML, Fetched: read.Fetched}
		e.RolledBack = slices.Contains(l.RolledBack, e.Digest)
		l.RolledBack = without(l.RolledBack, e.Digest)
		l.Versions = append(l.Versions, e)
	}
	for _, files := range read.Companions {
		if !slices.ContainsFunc(e.Companions, func(set Files) bool { return includes(set, files) }) {
			others := base.Filter(e.Companions, func(set Files) bool { return !includes(files, set) })
			e.Companions = putFirst(others, files, mostSignatures)
		}
	}
	return e
}

// Drop takes a version off the list. If it was rolled back, that still holds.
func (l *Ledger) Drop(digest string) {
	if e := l.Find(digest); e != nil && e.RolledBack {
		l.RolledBack = putFirst(l.RolledBack, digest, mostRollBacks)
	}
	l.Versions = without(l.Versions, l.Find(digest))
	for i := range l.Applications {
		l.Applications[i].Started = without(l.Applications[i].Started, digest)
	}
	l.Applications = base.Filter(l.Applications, func(a Application) bool { return len(a.Started) > 0 })
}

func includes(set, files Files) bool {
	for name, data := range files {
		if own, ok := set[name]; !ok || !bytes.Equal(own, data) {
			return false
		}
	}
	return true
}

func without[T comparable](items []T, unwanted T) []T {
	return base.Filter(items, func(item T) bool { return item != unwanted })
}

// putFirst returns a list that starts with item and holds at most limit items.
func putFirst[T any](items []T, item T, limit int) []T {
	return append([]T{item}, items[:min(len(items), limit-1)]...)
}
