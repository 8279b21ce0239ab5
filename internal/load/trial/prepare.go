package trial

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
)

// ErrBroken marks the error of a release whose CPU level or program failed its trial.
var ErrBroken = errors.New("broken")

// reasonPostponed ends a run, and so reaches no rejection.
const reasonPostponed choose.Reason = "postponed"

func postponed(message string) error { return fault.Mark(errors.New(message), fetch.ErrPostponed) }

// place fetches the parts. A prediction only checks that they could be had, and at what cost.
func (r *Run) place(ctx context.Context, parts ...bundles.Part) (fetch.Placed, error) {
	if !r.mode.Predict {
		return r.Release.Place(ctx, parts...)
	}
	for _, part := range parts {
		if !r.Release.CanGet(part) {
			return fetch.Placed{}, fmt.Errorf("part %s is %w", part.ID, versions.ErrNotStored)
		}
	}
	r.Release.FindWays(ctx, parts...)
	return fetch.Placed{}, nil
}

// neededParts returns the chosen parts, and those of the program that the caller will run.
func (r *Run) neededParts() []bundles.Part {
	parts := r.Result.CPU.Parts()
	for _, backend := range r.Result.Backends {
		parts = slices.Concat(parts, r.withCore(backend))
	}
	program, _ := r.FindProgram(r.mode.Program)
	return slices.Concat(parts, program.Parts)
}

// withCore returns the backend's parts after its core.
func (r *Run) withCore(backend *choose.Candidate) []bundles.Part {
	return slices.Concat(choose.OfKind(r.Release.Index.PartsOf(backend.Bundle), bundles.KindCore), backend.Parts)
}

// loadedModule returns the module of the backend's family that this process holds, if that counts for the run.
func (r *Run) loadedModule(backend *choose.Candidate) *process.Module {
	if r.mode.ForLater || r.mode.Predict {
		return nil
	}
	return process.Loaded(r.Result.CPU.Core, r.CorePaths(), backend.Traits.Family)
}

// prepare returns a module that is fetched and proven, or else at least one failure. A prediction gives no module.
func (r *Run) prepare(ctx context.Context, backend *choose.Candidate) (*process.Module, choose.Failures) {
	loaded := r.loadedModule(backend)
	key := r.failureKey(backend.Bundle, backend.Variables(), r.withCore(backend)...)
	isLoaded := loaded != nil && loaded.Content == r.Release.Content(backend.Parts...)
	if found := r.remembered(backend, key); found != nil && !isLoaded {
		return nil, found
	}
	whole := choose.Whole(backend.Bundle)
	where, err := r.place(ctx, r.withCore(backend)...)
	if err != nil {
		return nil, choose.Failures{whole: r.fetchRefusal(err)}
	}
	if r.mode.Predict {
		return nil, nil
	}
	m, err := r.ModuleOf(backend.Bundle, where, backend.Parts...)
	if err != nil {
		return nil, choose.Failures{whole: choose.Refuse(choose.ReasonLoadFailed, "%v", err)}
	}
	if loaded != nil {
		return m, nil
	}
	m.Spec.Env = backend.Variables()
	begun := time.Now()
	why := r.Prover.Prove(ctx, m)
	if why == nil {
		r.Prover.forget(key)
		return m, nil
	}
	found := r.failingCards(ctx, m, backend, why)
	if len(found) == 0 {
		found = choose.Failures{whole: why}
	}
	if ctx.Err() == nil {
		r.Prover.rememberFailure(key, found, time.Since(begun))
	}
	return nil, found
}

func (r *Run) fetchRefusal(err error) *choose.Refusal {
	reason := choose.ReasonUnavailable
	switch {
	case errors.Is(err, fetch.ErrPostponed):
		reason = reasonPostponed
	case r.Release.IsInstalled() && errors.Is(err, fs.ErrNotExist):
		reason = choose.ReasonMissingLibrary
	}
	return choose.Refuse(reason, "%v", err)
}

// failingCards tries each card alone, so that one bad card does not cost the others their backend.
func (r *Run) failingCards(
	ctx context.Context,
	m *process.Module,
	backend *choose.Candidate,
	why *choose.Refusal,
) choose.Failures {
	gpus := backend.GPUs
	concernsAll := why.Reason == choose.ReasonMissingLibrary || why.Reason == reasonPostponed
	if len(gpus) < 2 || concernsAll || backend.Visibility(gpus[:1]) == nil {
		return nil
	}
	verdicts := make([]*choose.Refusal, len(gpus))
	var trying sync.WaitGroup
	for i := range gpus {
		alone := *m
		alone.Spec.Env = backend.Visibility(gpus[i : i+1])
		trying.Go(func() { verdicts[i] = r.Prover.Prove(ctx, &alone) })
	}
	trying.Wait()
	found := choose.Failures{}
	for i, gpu := range gpus {
		if verdicts[i] != nil {
			found[choose.FailureKey{Bundle: backend.Bundle.String(), Device: backend.View(gpu).Index}] = verdicts[i]
		}
	}
	return found
}

// proveCPU tries what every start loads. A program that has not called Init has no child to do that, so its own start
// is the trial, and counts as failed until [Run.Loaded].
func (r *Run) proveCPU(ctx context.Context) error {
	cpu := r.Result.CPU
	key := r.failureKey(cpu.Bundle, nil, cpu.Parts()...)
	whole := choose.Whole(cpu.Bundle)
	why := r.Prover.recallFailure(key, false)[whole]
	switch {
	case why != nil, r.mode.Predict:
	case child.Ready() != nil:
		unfinished := choose.Refuse(choose.ReasonLoadFailed, "a program that began to load it did not finish")
		r.Prover.rememberFailure(key, choose.Failures{whole: unfinished}, 0)
		r.ownTrial = key
	default:
		m, err := r.CPUModule()
		if err != nil {
			return err
		}
		m.Spec.Project = r.Where.Paths(bundles.RoleLibrary, cpu.Project...)
		why = r.Prover.Prove(ctx, m)
		if why == nil {
			r.Prover.forget(key)
		} else if ctx.Err() == nil {
			r.Prover.rememberFailure(key, choose.Failures{whole: why}, 0)
		}
	}
	switch {
	case why == nil || ctx.Err() != nil:
		return ctx.Err()
	case why.Reason == reasonPostponed:
		return postponed(why.Message)
	}
	r.Failed[whole] = why
	return fault.Mark(r.Failed.OfCPU(r.Result), ErrBroken)
}

// Loaded tells the run that this process has loaded it without a crash, or will not load it.
func (r *Run) Loaded() {
	if r.ownTrial != "" {
		r.Prover.forget(r.ownTrial)
	}
}

// CPUModule returns the chosen level's module.
func (r *Run) CPUModule() (*process.Module, error) {
	return r.ModuleOf(r.Result.CPU.Bundle, r.Where, r.Result.CPU.Level)
}

// ModuleOf returns the one module among parts that have been placed.
func (r *Run) ModuleOf(bundle bundles.Bundle, where fetch.Placed, parts ...bundles.Part) (*process.Module, error) {
	paths := where.Paths(bundles.RoleModule, parts...)
	if len(paths) != 1 {
		return nil, fmt.Errorf("the %s bundle holds %d modules, and the loader needs one, made with GGML_BACKEND_DL; "+
			"tell the release's publisher", bundle.Backend, len(paths))
	}
	libraries := where.Paths(bundles.RoleLibrary, parts...)
	return process.NewModule(paths[0], bundle, r.Release.Content(parts...), r.CorePaths(), libraries), nil
}

// Choice returns what was chosen, with what is stored taken off its download.
func (r *Run) Choice() choose.Choice {
	choice := r.Result.Choice
	choice.Parts = slices.Clone(choice.Parts)
	choice.Download = 0
	for i, needed := range choice.Parts {
		part, _ := r.Release.Index.Part(needed.ID)
		// A run that is no prediction has fetched all that it chose.
		choice.Parts[i].Stored = !r.mode.Predict && !r.foreign || r.Release.Has(part)
		if !choice.Parts[i].Stored {
			choice.Parts[i].Download = r.Release.Cost(part)
			choice.Download += choice.Parts[i].Download
		}
	}
	choice.Later = slices.Clone(choice.Later)
	for i, later := range choice.Later {
		part, _ := r.Release.Index.Part(later.ID)
		choice.Later[i].Download = r.Release.Cost(part)
	}
	return choice
}
