package loader

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
)

// rehearsal chooses from a release, fetches, and tries in child processes. It loads nothing, so when it fails,
// another core or another version can still take over.
type rehearsal struct {
	caution
	release  *release
	settings *settings
	host     *host.Description
	machine  func() string
	failed   failures
	proven   map[string]*module

	// These hold the outcome: the folder of the choice's CPU parts, and a proven module for each of its plans.
	choice  *Choice
	where   placed
	modules []*module
	// version and held are the choice's Release and Held.
	version, held *Version
	// afterLoad, if set, is to be called once the choice has been loaded.
	afterLoad func()
}

// caution is what a version that is new to this machine has to show.
type caution struct {
	// tryCPU has the core, the CPU level and the project's libraries tried too.
	tryCPU bool
	// wholeOrNot makes it an error, and no cause to fetch a lesser backend, if a part does not arrive.
	wholeOrNot bool
	// forLater is set when another process will load the choice, so the core that this one holds does not count.
	forLater bool
}

func (r *release) newRehearsal(ctx context.Context, s *settings) (*rehearsal, error) {
	h, err := r.describe(ctx, s)
	if err != nil {
		return nil, err
	}
	return &rehearsal{
		release:  r,
		settings: s,
		host:     h,
		machine:  sync.OnceValue(host.Fingerprint),
		failed:   failures{},
		proven:   map[string]*module{},
	}, nil
}

func (r *release) rehearse(ctx context.Context, c caution) (*rehearsal, error) {
	h, err := r.newRehearsal(ctx, r.settings)
	if err != nil {
		return nil, err
	}
	cores := h.cores()
	if i := slices.IndexFunc(
		cores,
		func(core bundles.Part) bool { return len(cores) > 1 && !c.forLater && ggml.Holds(core.Files) },
	); i >= 0 {
		h.settings.heldCore = cores[i].ID
	}
	h.caution = c
	if err = h.settle(ctx); err == nil && c.tryCPU {
		err = h.proveCPU(ctx)
	}
	if r.settings.rehearsed != nil {
		r.settings.rehearsed(h, err)
	}
	return h, err
}

// cores lists the platform's. There are two where two compilers built it.
func (h *rehearsal) cores() []bundles.Part {
	return slices.DeleteFunc(slices.Clone(h.release.index.Parts), func(p bundles.Part) bool {
		return p.Kind != bundles.KindCore || p.Platform != h.host.Platform || p.Variant == bundles.Linked
	})
}

func (h *rehearsal) corePaths() []string { return h.where.paths(bundles.RoleLibrary, h.choice.core) }

// settle chooses, fetches and tries until all that is chosen works. Each failure becomes a reason in the next choice.
func (h *rehearsal) settle(ctx context.Context) (err error) {
	for {
		if h.choice, err = choose(h.release.index, h.host, h.settings, h.failed); err != nil {
			return err
		}
		news, err := h.prepareAll(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil || len(news) == 0 {
			return err
		}
		for _, record := range news.records() {
			if h.wholeOrNot && record.Reason == ReasonUnavailable {
				return fmt.Errorf("%s did not arrive: %s", record.Bundle, record.Message)
			}
		}
		maps.Copy(h.failed, news)
	}
}

func (h *rehearsal) prepareAll(ctx context.Context) (news failures, err error) {
	plans := h.choice.plans
	news = failures{}
	if h.where, err = h.release.place(ctx, h.choice.cpuParts()...); err != nil {
		if len(plans) == 0 || len(h.cores()) < 2 || h.settings.heldCore != "" {
			return nil, err
		}
		// The other core may be at hand.
		for _, plan := range plans {
			news[failureKey{plan.bundle.String(), wholeBundle}] = refuse(ReasonUnavailable, "%v", err)
		}
		return news, nil
	}
	if err := child.Ready(); err != nil && len(plans) > 0 {
		return nil, err
	}
	found := make([]failures, len(plans))
	keys := make([]string, len(plans))
	h.modules = make([]*module, len(plans))
	var preparing sync.WaitGroup
	for i, plan := range plans {
		keys[i] = fmt.Sprint(plan.bundle, plan.visibility(plan.cards))
		h.modules[i] = h.proven[keys[i]]
		if h.modules[i] == nil {
			preparing.Go(func() { h.modules[i], found[i] = h.prepare(ctx, plan) })
		}
	}
	preparing.Wait()
	for i := range plans {
		h.proven[keys[i]] = h.modules[i]
		maps.Copy(news, found[i])
	}
	return news, nil
}
