package versions

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// BestLevel stands in [Entry.Levels] for a start that named no level.
const BestLevel = "best"

// mostApplications bounds the store where each release of an application pins another digest.
const mostApplications = 4

// Use is one thing that has started from a version. At most one field is set, and none for the caller's own start.
type Use struct {
	// Backend is a family, as cuda13 does for what cuda12 did.
	Backend matrix.Backend
	Level   string
	Program string
	// Runtimes stands for a start that took the vendors' runtimes from the release.
	Runtimes bool
}

func (u Use) String() string {
	if u.Level != "" {
		return "CPU level " + u.Level
	}
	return string(u.Backend) + u.Program
}

// Started is what one start or trial got from a version.
type Started struct {
	Backends []matrix.Backend
	Cards    []Card
	Levels   []string
	Programs []string
	Runtimes bool
}

func (s Started) uses() []Use {
	var uses []Use
	for _, backend := range s.Backends {
		uses = append(uses, Use{Backend: matrix.Backend(backend.Family())})
	}
	for _, level := range s.Levels {
		uses = append(uses, Use{Level: level})
	}
	for _, program := range s.Programs {
		uses = append(uses, Use{Program: program})
	}
	if s.Runtimes {
		uses = append(uses, Use{Runtimes: true})
	}
	return uses
}

func (e *Entry) uses() []Use {
	return Started{Backends: e.Backends, Levels: e.Levels, Programs: e.Programs, Runtimes: e.Runtimes}.uses()
}

// Note adds to what has started from the version.
func (e *Entry) Note(s Started) {
	e.Backends = union(e.Backends, s.Backends)
	e.Levels = union(e.Levels, s.Levels)
	e.Programs = union(e.Programs, s.Programs)
	e.Runtimes = e.Runtimes || s.Runtimes
	if len(s.Cards) > len(e.GPUs) {
		e.GPUs = cardNames(s.Cards)
	}
}

func union[T ~string](a, b []T) []T {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// noteApplication remembers that a caller with pins or requirements has started the version.
func (l *Ledger) noteApplication(key, digest string) {
	if key == "" {
		return
	}
	latest := Application{Key: key}
	if i := slices.IndexFunc(l.Applications, func(a Application) bool { return a.Key == key }); i >= 0 {
		latest = l.Applications[i]
		l.Applications = slices.Delete(l.Applications, i, i+1)
	}
	latest.Started = slices.Insert(without(latest.Started, digest), 0, digest)
	l.Applications = putFirst(l.Applications, latest, mostApplications)
}
