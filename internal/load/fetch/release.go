package fetch

import (
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// Release is a source whose index has been read and verified. It never changes: the With methods return copies.
type Release struct {
	Source Source
	Index  *bundles.Index
	// IndexData has the SHA-256 Digest, and Companions are the small files that were read with it.
	IndexData  []byte
	Digest     string
	Companions map[string][]byte
	// Store holds what has been placed, until it is released.
	Store  *store.Store
	Events Events

	network Network
	// installed is set where the parts' files lie unpacked.
	installed *installedFolder
	// downloads is set where some parts come from another release.
	downloads *downloads
	ways      *ways
	meter     *meter
}

func (r *Release) String() string { return strings.TrimSpace(r.Index.Name + " " + r.Index.Version) }

// Network limits the downloads of a release. The zero value does not.
type Network struct {
	Offline bool
	// Budget, if set, is the time that they may take together.
	Budget *Budget
}

// ErrPostponed is wrapped when a step runs out of the time that a start gives to a new version.
var ErrPostponed = errors.New("takes longer than a start waits for a new version")

// Budget is a time that several downloads share.
type Budget struct{ left atomic.Int64 }

// NewBudget returns one of that length.
func NewBudget(total time.Duration) *Budget {
	b := &Budget{}
	b.left.Store(int64(total))
	return b
}

// WithNetwork returns the release with a limit on its downloads. That does not apply to a local one.
func (r *Release) WithNetwork(network Network) *Release {
	limited := *r
	if !IsLocal(r.Source) {
		limited.network = network
	}
	if r.downloads != nil {
		limited.downloads = &downloads{r.downloads.from.WithNetwork(network), r.downloads.parts}
	}
	return &limited
}

// origin returns the release that the part comes from.
func (r *Release) origin(part bundles.Part) *Release {
	if r.IsDownloaded(part) {
		return r.downloads.from
	}
	return r
}

// Has reports whether using the part costs no download.
func (r *Release) Has(part bundles.Part) bool {
	origin := r.origin(part)
	return origin.installed != nil || origin.Store.Has(part)
}

// CanGet reports whether the part is at hand or may be downloaded.
func (r *Release) CanGet(part bundles.Part) bool {
	return !r.origin(part).network.Offline || r.Has(part)
}

// Cost returns the bytes that placing the part would fetch. It knows of patches once [Release.FindWays] has run.
func (r *Release) Cost(part bundles.Part) int64 {
	if r.Has(part) {
		return 0
	}
	if way := r.origin(part).ways.get(part); way != nil {
		return way.Download.Size
	}
	return part.Archive.Size
}

// Content returns a key that changes with the parts' files.
func (r *Release) Content(parts ...bundles.Part) string {
	var content []string
	for _, part := range parts {
		for _, file := range part.Files {
			if other := r.installed.substitute(part, file); other != "" {
				content = append(content, memo.Stamp(other))
			} else {
				content = append(content, file.SHA256)
			}
		}
	}
	return memo.Key(content)
}

// Holds returns the lock files that keep the placed parts in the store.
func (r *Release) Holds() []string {
	if r.downloads != nil {
		return append(r.Store.Holds(), r.downloads.from.Holds()...)
	}
	return r.Store.Holds()
}
