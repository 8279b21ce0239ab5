// Package loader picks the ggml bundles that suit this machine, fetches them, and loads them without cgo.
//
//	func main() {
//		loader.Init()
//		rt, err := loader.Open(ctx, "./dist")
//		...
//		device := rt.Default()
//	}
//
// A process holds one ggml, which is never unloaded. All functions and methods are safe for use by many goroutines.
package loader

import (
	"context"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Init must be the first line of main, or stand in an init function. GPU drivers and modules are first tried in a second
// copy of the program, where Init does the trying and exits. In the program itself it returns at once.
func Init() { child.Serve() }

// Open loads the best that this machine can run from a release. [Locate] says what from may be.
func Open(ctx context.Context, from string, options ...Option) (*Runtime, error) {
	source, err := Locate(from)
	if err != nil {
		return nil, err
	}
	return OpenSource(ctx, source, options...)
}

// OpenSource is [Open] for any source.
func OpenSource(ctx context.Context, source Source, options ...Option) (*Runtime, error) {
	s, err := configureHere(options)
	if err != nil {
		return nil, err
	}
	h, err := rehearseBest(ctx, source, s)
	if err != nil {
		return nil, err
	}
	return open(ctx, h)
}

// Pick says what [Open] would try and what that would download. It fetches only the index, and loads nothing.
// With an [*UnusableError] it still returns the choice, as far as it got.
func Pick(ctx context.Context, source Source, options ...Option) (*Choice, error) {
	s, err := configure(options)
	if err != nil {
		return nil, err
	}
	var r *release
	if isLocal(source) || s.host != nil {
		r, err = readRelease(ctx, source, s)
	} else {
		r, err = newShelf(source, s).forPick(ctx)
	}
	if err != nil {
		return nil, err
	}
	if s.host != nil {
		return r.pick(ctx, s)
	}
	return r.predict(ctx)
}

func (r *release) pick(ctx context.Context, s *settings) (*Choice, error) {
	h, err := r.describe(ctx, s)
	if err != nil {
		return nil, err
	}
	choice, err := choose(r.index, h, s, s.replayed)
	if err == nil {
		err = s.replayed.ofCPU(choice)
	}
	return r.priced(choice), err
}

// priced takes what is stored off the choice's download.
func (r *release) priced(choice *Choice) *Choice {
	if choice != nil {
		for i, needed := range choice.Parts {
			if part, _ := r.index.Part(needed.ID); r.has(part) {
				choice.Parts[i].Stored = true
				choice.Download -= needed.Size
			}
		}
	}
	return choice
}

func (r *release) describe(ctx context.Context, s *settings) (*host.Description, error) {
	if s.host != nil {
		return s.host, nil
	}
	query := question(r.index, host.Platform(), s)
	query.Timeout = s.timeout
	query.Memory = string(r.store.Answers())
	query.Refresh = s.recheck
	return host.Describe(s.enterOnChild(ctx, PhaseDrivers), query)
}

// question holds only what the bundles that may be chosen depend on, so a backend that is ruled out has no driver opened.
func question(index *bundles.Index, platform matrix.Platform, s *settings) host.Query {
	var query host.Query
	for _, bundle := range index.Bundles {
		if bundle.Platform != platform || bundle.Backend != matrix.CPU && !s.allows(bundle) {
			continue
		}
		if api := probeOf(bundle); api != "" && !slices.Contains(query.APIs, api) {
			query.APIs = append(query.APIs, api)
		}
		for _, requirement := range bundle.Requires {
			switch requirement.Type {
			case bundles.RequireHostLibraries:
				query.Libraries = append(query.Libraries, requirement.Names...)
			case bundles.RequireLibstdcxx, bundles.RequireCXXABI:
				query.Libraries = append(query.Libraries, libstdcxx)
			}
		}
	}
	query.Libraries = slices.Compact(slices.Sorted(slices.Values(query.Libraries)))
	return query
}

// Prune removes from the store what has not been used for the given time, and returns the bytes freed.
// What a running process has loaded stays, and so does a pinned version. Of the options, [StoreIn] applies.
func Prune(unused time.Duration, options ...Option) (int64, error) {
	return apply(options).openStore().Prune(unused)
}
