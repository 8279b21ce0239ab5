package loader

import (
	"cmp"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Version is one version of a release on a server or in a registry.
type Version struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	GGML    string `json:"ggml"`
	// Digest is that of its index, as [PinDigest] takes it.
	Digest string `json:"digest"`
	State  State  `json:"state"`
	Pinned bool   `json:"pinned,omitempty"`
	// Problem says why it is held or refused.
	Problem string `json:"problem,omitempty"`
	// Backends are those that have worked on this machine.
	Backends []matrix.Backend `json:"backends,omitempty"`
	Fetched  time.Time        `json:"fetched,omitzero"`
	// Size is the bytes of its stored parts, which other versions may share. Only [Versions] fills it in.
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
	StateRefused    State = "refused"     // it fails the caller's pins or requirements, or its index is damaged
)

func (sh *shelf) describe(v *store.Version, current *release) Version {
	out := Version{
		Name: v.Name, Version: v.Version, GGML: v.GGML, Digest: "sha256:" + v.Digest, State: StateStored,
		Pinned: v.Digest == sh.ledger.Pinned, Backends: v.Backends, Fetched: v.Fetched,
	}
	switch refusal := sh.refused[v.Digest]; {
	case current != nil && v.Digest == current.digest:
		out.State = StateCurrent
	case refusal != nil:
		out.State = StateRefused
		out.Problem = refusal.Error()
	case v.RolledBack:
		out.State = StateRolledBack
	case v.Problem != "":
		out.State = StateHeld
		out.Problem = v.Problem
	}
	return out
}
