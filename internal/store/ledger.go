package store

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Ledger lists the stored versions of one source.
type Ledger struct {
	Format int `json:"format"`
	// Versions starts with the one that the source offered last.
	Versions []*Version `json:"versions"`
	// Pinned and Opened are digests: of the version that the user pinned, and of the one that was opened last.
	Pinned string `json:"pinned,omitempty"`
	Opened string `json:"opened,omitempty"`
	Shared Shared `json:"shared,omitzero"`
}

// Version is one index that a source has given, and what is known of it on this machine.
type Version struct {
	Digest  string    `json:"digest"`
	Name    string    `json:"name"`
	Version string    `json:"version"`
	GGML    string    `json:"ggml"`
	Fetched time.Time `json:"fetched"`
	// Companions holds the small files that were read with the index, such as its signature. There are several sets
	// where the same index was signed again, as applications may pin either key.
	Companions []map[string][]byte `json:"companions"`
	// Backends and GPUs are the most that it has been seen to run. Backends is empty until it has passed a trial.
	Backends []matrix.Backend `json:"backends,omitempty"`
	GPUs     []string         `json:"gpus,omitempty"`
	// Problem says why another version was used in its place.
	Problem    string `json:"problem,omitempty"`
	RolledBack bool   `json:"rolled_back,omitempty"`

	index []byte
}

// Find returns the version with the digest, or nil.
func (l *Ledger) Find(digest string) *Version {
	if i := slices.IndexFunc(l.Versions, func(v *Version) bool { return v.Digest == digest }); i >= 0 {
		return l.Versions[i]
	}
	return nil
}

// Add returns the version with this index, which comes last if it is new.
func (l *Ledger) Add(index []byte, companions map[string][]byte) *Version {
	digest := fsutil.HashBytes(index)
	v := l.Find(digest)
	if v == nil {
		var head struct {
			Name, Version string
			GGML          bundles.Source
		}
		_ = json.Unmarshal(base.Text(index), &head)
		v = &Version{
			Digest:  digest,
			Name:    head.Name,
			Version: head.Version,
			GGML:    head.GGML.Version,
			Fetched: time.Now().UTC().Truncate(time.Second),
		}
		l.Versions = append(l.Versions, v)
	}
	v.index = index
	if !slices.ContainsFunc(v.Companions, func(set map[string][]byte) bool { return includes(set, companions) }) {
		const most = 8
		others := slices.DeleteFunc(v.Companions, func(set map[string][]byte) bool { return includes(companions, set) })
		v.Companions = slices.Insert(others[:min(len(others), most-1)], 0, companions)
	}
	return v
}

// Drop takes a version off the list.
func (l *Ledger) Drop(digest string) {
	l.Versions = slices.DeleteFunc(l.Versions, func(v *Version) bool { return v.Digest == digest })
}

// Raise makes a version the one that the source offered last.
func (l *Ledger) Raise(v *Version) {
	l.Drop(v.Digest)
	l.Versions = slices.Insert(l.Versions, 0, v)
}

func includes(set, files map[string][]byte) bool {
	for name, data := range files {
		if own, ok := set[name]; !ok || !bytes.Equal(own, data) {
			return false
		}
	}
	return true
}
