package versions

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// Version is one version of a release on a server or in a registry.
type Version struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	GGML    string `json:"ggml"`
	// Digest is that of its index, as PinDigest takes it.
	Digest string `json:"digest"`
	State  State  `json:"state"`
	Pinned bool   `json:"pinned,omitempty"`
	// Problem says why it is held or refused.
	Problem string `json:"problem,omitempty"`
	// Backends are those that have worked on this machine.
	Backends []matrix.Backend `json:"backends,omitempty"`
	Fetched  time.Time        `json:"fetched,omitzero"`
	// Size is the bytes of its stored parts, which other versions may share. Only Versions fills it in.
	Size int64 `json:"size,omitempty"`
}

func (v Version) String() string {
	return cmp.Or(strings.TrimSpace(v.Name+" "+v.Version), "the offered version")
}

// State is where a version stands on this machine. Later versions may add more.
type State string

// The states of a version.
const (
	StateCurrent    State = "current"     // a start from the store uses it
	StateStored     State = "stored"      // it is there to fall back on
	StateOffered    State = "offered"     // the source offers it, and it is not stored
	StateHeld       State = "held"        // it did not arrive whole, failed its trial or would lose a GPU
	StateRolledBack State = "rolled-back" // it is used only if no other version works
	StateRecalled   State = "recalled"    // the publisher has withdrawn it
	StateRefused    State = "refused"     // it is stale, damaged, or against the caller's pins
)

// Describe says where a version stands after a decision.
func (s Situation) Describe(e *Entry, d Decision) Version {
	v := Version{
		Name:     e.Name,
		Version:  e.Version,
		GGML:     e.GGML,
		Digest:   "sha256:" + e.Digest,
		State:    StateStored,
		Pinned:   e.Digest == s.Ledger.Pinned,
		Backends: e.Backends,
		Fetched:  e.Fetched,
	}
	problem := e.Problem
	for _, loss := range d.Losses {
		if loss.Digest == e.Digest && (problem == "" || !errors.Is(loss.Cause, ErrNotStored)) {
			problem = loss.Cause.Error()
		}
	}
	switch {
	case d.Run != nil && d.Run.Digest == e.Digest:
		v.State = StateCurrent
	case !s.Caller.accepts(e):
		v.State = StateRefused
		v.Problem = s.Caller.Refused[e.Digest].Error()
	case e.RolledBack:
		v.State = StateRolledBack
	case s.Caller.isRecalled(e):
		v.State = StateRecalled
	case problem != "":
		v.State = StateHeld
		v.Problem = problem
	case !e.used() && e.Inherited.IsZero():
		v.State = StateOffered
	}
	return v
}

// Refused describes an offered version that may not take over.
func (e *Entry) Refused(cause error) Version {
	return Version{
		Name:    e.Name,
		Version: e.Version,
		GGML:    e.GGML,
		Digest:  "sha256:" + e.Digest,
		State:   StateRefused,
		Problem: cause.Error(),
	}
}
