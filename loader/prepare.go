package loader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
)

func (h *rehearsal) coreOf(plan *candidate) []bundles.Part {
	return slices.DeleteFunc(
		h.release.index.PartsOf(plan.bundle),
		func(p bundles.Part) bool { return p.Kind != bundles.KindCore },
	)
}

// prepare returns a module that is fetched and proven, or else at least one failure.
func (h *rehearsal) prepare(ctx context.Context, plan *candidate) (*module, failures) {
	held := heldModule(h.choice.core, h.corePaths(), plan.traits.Family)
	isHeld := held != nil && held.content == contentOf(plan.parts...)
	if found := h.recall(plan); found != nil && (!isHeld || h.forLater) {
		return nil, found
	}
	whole := failureKey{plan.bundle.String(), wholeBundle}
	where, err := h.release.place(ctx, slices.Concat(h.coreOf(plan), plan.parts)...)
	if err != nil {
		reason := ReasonUnavailable
		if h.release.installed != nil && errors.Is(err, fs.ErrNotExist) {
			reason = ReasonMissingLibrary
		}
		return nil, failures{whole: refuse(reason, "%v", err)}
	}
	m, err := newModule(h.corePaths(), plan.bundle, where, plan.parts...)
	if err != nil {
		return nil, failures{whole: refuse(ReasonLoadFailed, "%v", err)}
	}
	if held != nil && !h.forLater {
		return m, nil
	}
	m.trial.Env = plan.visibility(plan.cards)
	start := time.Now()
	why := h.prove(ctx, m)
	if why == nil {
		h.release.store.Answers().Forget(h.planKey(plan))
		return m, nil
	}
	guilty := h.blameCards(ctx, m, plan, why)
	if len(guilty) == 0 {
		guilty = failures{whole: why}
	}
	if ctx.Err() == nil {
		h.remember(h.planKey(plan), guilty, time.Since(start))
	}
	return nil, guilty
}

// blameCards tries each card alone, so that one bad card does not cost the others their backend.
func (h *rehearsal) blameCards(ctx context.Context, m *module, plan *candidate, why *refusal) failures {
	if len(plan.cards) < 2 || why.reason == ReasonMissingLibrary || plan.visibility(plan.cards[:1]) == nil {
		return nil
	}
	verdicts := make([]*refusal, len(plan.cards))
	var trying sync.WaitGroup
	for i := range plan.cards {
		alone := *m
		alone.trial.Env = plan.visibility(plan.cards[i : i+1])
		trying.Go(func() { verdicts[i] = h.prove(ctx, &alone) })
	}
	trying.Wait()
	guilty := failures{}
	for i, card := range plan.cards {
		if verdicts[i] != nil {
			guilty[failureKey{plan.bundle.String(), card.views[plan.driver.API].Index}] = verdicts[i]
		}
	}
	return guilty
}

// proveCPU tries what every start loads. A program that has not called Init has no child to do that, so its own start
// is the trial, and counts as failed until it is over.
func (h *rehearsal) proveCPU(ctx context.Context) error {
	choice := h.choice
	answers := h.release.store.Answers()
	m, err := newModule(h.corePaths(), choice.base, h.where, choice.level)
	if err != nil {
		return err
	}
	m.trial.Project = h.where.paths(bundles.RoleLibrary, choice.project...)
	key := h.trialKey(choice.base, nil, choice.cpuParts()...)
	whole := failureKey{choice.base.String(), wholeBundle}
	why := h.recallTrial(key, false)[whole]
	switch {
	case why != nil:
	case child.Ready() != nil:
		h.remember(key, failures{whole: refuse(ReasonLoadFailed, "a program that began to load it did not finish")}, 0)
		h.afterLoad = func() { answers.Forget(key) }
	default:
		why = h.prove(ctx, m)
		if why == nil {
			answers.Forget(key)
		} else if ctx.Err() == nil {
			h.remember(key, failures{whole: why}, 0)
		}
	}
	if why != nil {
		h.failed[whole] = why
	}
	return h.failed.ofCPU(choice)
}

// ofCPU returns the error for a choice whose CPU level failed its trial, or nil.
func (f failures) ofCPU(choice *Choice) error {
	if why := f[failureKey{choice.base.String(), wholeBundle}]; why != nil {
		return &UnusableError{fmt.Sprintf("CPU level %s failed its trial:", choice.Level), []Rejection{why.of(choice.base)}}
	}
	return nil
}

func newModule(core []string, bundle bundles.Bundle, where placed, parts ...bundles.Part) (*module, error) {
	paths := where.paths(bundles.RoleModule, parts...)
	if len(paths) != 1 {
		return nil, fmt.Errorf(
			"the %s bundle holds %d modules, and the loader needs one, made with GGML_BACKEND_DL; tell the release's publisher",
			bundle.Backend,
			len(paths),
		)
	}
	return moduleAt(paths[0], bundle, contentOf(parts...), core, where.paths(bundles.RoleLibrary, parts...)), nil
}
