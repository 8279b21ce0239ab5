package loader

import (
	"context"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/load/start"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// Version is one version of a release on a server or in a registry, with its Name, Version, Digest and State.
// Problem says why it is held or refused.
type Version = versions.Version

// State is where a version stands on this machine. Later versions may add more.
type State = versions.State

// The states of a version.
const (
	StateCurrent    = versions.StateCurrent    // a start from the store uses it
	StateStored     = versions.StateStored     // it is there to fall back on
	StateOffered    = versions.StateOffered    // the source offers it, and it has not been fetched and tried
	StateHeld       = versions.StateHeld       // it has not arrived whole, failed its trial or would lose something
	StateRolledBack = versions.StateRolledBack // it is used only if no other version works
	StateRecalled   = versions.StateRecalled   // the same, by its publisher's wish
	StateRefused    = versions.StateRefused    // it is stale, damaged, or against the caller's pins
)

// Offer is the Version that a source offers. New says whether the next start uses it in place of another, and Download
// is the bytes that this machine needs of it.
type Offer = start.Offer

// CheckUpdate asks the source what it offers, and what [Update] would download. It fetches no part.
func CheckUpdate(ctx context.Context, source Source, options ...Option) (*Offer, error) {
	o, err := configureHere(options)
	if err != nil {
		return nil, err
	}
	return start.CheckUpdate(ctx, source, o)
}

// Update fetches, verifies and tries the version that the source offers, for the next start to use. It loads nothing, so
// it can run beside a [Runtime], and it passes over [Offline]. A version that may not take over gives [ErrHeld] and
// the offer. While another version is pinned, or this one is rolled back, it is not fetched, and that is no error.
// It also fetches what a start does without, which [Choice] lists as Later.
func Update(ctx context.Context, source Source, options ...Option) (*Offer, error) {
	o, err := configureHere(options)
	if err == nil {
		err = child.Ready()
	}
	if err != nil {
		return nil, err
	}
	return start.Update(ctx, source, o)
}

// Versions lists the stored versions of a source, starting with the one that it offered last. It uses no network.
// This and the other calls on versions take the options that [Open] is given, and apply its pins.
func Versions(ctx context.Context, source Source, options ...Option) ([]Version, error) {
	o, err := configureHere(options)
	if err != nil {
		return nil, err
	}
	return start.List(ctx, source, o)
}

// PinVersion makes later starts use this stored version, named by its number or digest, without asking the source.
// It is a user's preference: if that version cannot start, another does. With "" it takes the pin away.
func PinVersion(ctx context.Context, source Source, version string, options ...Option) error {
	o, err := configureHere(options)
	if err != nil {
		return err
	}
	return start.Pin(ctx, source, version, o)
}

// RollBack sets the current version aside, and returns the one that later starts use. They take the next version
// that the source offers. [PinVersion] undoes it.
func RollBack(ctx context.Context, source Source, options ...Option) (*Version, error) {
	o, err := configureHere(options)
	if err != nil {
		return nil, err
	}
	return start.RollBack(ctx, source, o)
}

// RemoveVersion removes a stored version, with the parts that no other one has, and returns the bytes freed. It refuses
// a pinned version, and one without which something could no longer start. What a running process has loaded stays.
func RemoveVersion(ctx context.Context, source Source, version string, options ...Option) (int64, error) {
	o, err := configureHere(options)
	if err != nil {
		return 0, err
	}
	return start.Remove(ctx, source, version, o)
}

// Prune removes from the store what has not been used for the given time, and returns the bytes freed. Each source
// keeps its current version, one to fall back on, and whatever is pinned or running. Of the options, [StoreIn] applies.
func Prune(unused time.Duration, options ...Option) (int64, error) {
	return apply(options).Reader.Store().Prune(context.Background(), store.Pruning{Unused: unused})
}
