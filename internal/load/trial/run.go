// Package trial chooses from one release, fetches the choice and tries it in child processes, until all that is chosen
// works. It loads nothing, so when it fails, another core or another version can still take over.
package trial

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
)

// Options are the caller's.
type Options struct {
	Policy choose.Policy
	// AlsoKnown holds bundles that the policy may name although the release lacks them.
	AlsoKnown []bundles.Bundle
	// Timeout is each child's deadline, or 0 for the usual ones.
	Timeout time.Duration
	// Recheck trusts nothing that is remembered, and Forgetful leaves that as it is.
	Recheck   bool
	Forgetful bool
	// Host describes another machine, and Replayed may say what failed there. Nothing is tried for it.
	Host     *host.Description
	Replayed func(*bundles.Index) choose.Failures
}

// Mode says how much a run has to show.
type Mode struct {
	// Predict fetches and tries nothing, and goes by what is stored and remembered.
	Predict bool
	// TryCPU has the core, the CPU level and the project's libraries tried too.
	TryCPU bool
	// Whole makes it an error, and no cause to fetch a lesser backend, if a part does not arrive.
	Whole bool
	// ForLater is set when another process will load the choice, so what this one holds does not count.
	ForLater bool
	// Limit, if set, postpones a trial that takes longer, where it would otherwise wait for the deadline.
	Limit time.Duration
	// Program names one that the caller will fetch next, so that the total of the progress holds it.
	Program string
}

// Run is one release on its way to being loaded.
type Run struct {
	Release *fetch.Release
	Policy  choose.Policy
	Host    *host.Description
	Prover  *Prover
	Failed  choose.Failures

	// These hold the outcome: the choice, the folder of its CPU parts, and a proven module for each of its backends.
	Result  *choose.Result
	Where   fetch.Placed
	Modules []*process.Module

	mode    Mode
	foreign bool
	proven  map[string]*process.Module
	// ownTrial is the key of the failure that stands until this process has loaded the CPU level, if there is one.
	ownTrial string
}

// New prepares a run, and asks the drivers that it needs.
func New(ctx context.Context, release *fetch.Release, o Options, mode Mode) (*Run, error) {
	policy, err := o.Policy.Resolve(slices.Concat(release.Index.Bundles, o.AlsoKnown))
	if err != nil {
		return nil, err
	}
	r := &Run{
		Release: release,
		Policy:  policy,
		Host:    o.Host,
		Prover:  newProver(release, o, mode.Limit),
		Failed:  choose.Failures{},
		mode:    mode,
		foreign: o.Host != nil,
		proven:  map[string]*process.Module{},
	}
	if o.Replayed != nil {
		maps.Copy(r.Failed, o.Replayed(release.Index))
	}
	if r.Host == nil {
		r.Policy.TakesOnDemand = release.IsOnMachine
		r.Policy.IsOnMachine = release.IsOnMachine
		if r.Host, err = r.describeHost(ctx, o); err != nil {
			return nil, err
		}
	}
	if cores := r.cores(); len(cores) > 1 && !mode.ForLater {
		if i := slices.IndexFunc(cores, func(core bundles.Part) bool { return ggml.Holds(core.Files) }); i >= 0 {
			r.Policy.LoadedCore = cores[i].ID
		}
	}
	return r, nil
}

// Start makes a run and takes it to its end. It returns the run with an error too, if it got as far as the drivers.
func Start(ctx context.Context, release *fetch.Release, o Options, mode Mode) (*Run, error) {
	r, err := New(ctx, release, o, mode)
	if err != nil {
		return nil, err
	}
	if err := r.settle(ctx); err != nil {
		return r, err
	}
	if mode.TryCPU && !r.foreign {
		err = r.proveCPU(ctx)
	}
	if err == nil {
		err = r.Failed.OfCPU(r.Result)
	}
	return r, err
}

func (r *Run) describeHost(ctx context.Context, o Options) (*host.Description, error) {
	query := r.Policy.Query(r.Release.Index, host.Platform())
	query.Timeout = o.Timeout
	query.Refresh = o.Recheck
	if !o.Forgetful {
		query.Memory = string(r.Release.Store.Answers())
	}
	query.Fingerprint = r.Prover.machine
	// What is remembered has no phase, so this one begins with the first child.
	enter := sync.OnceFunc(func() {
		r.Release.Events.Enter(fetch.PhaseDrivers, "")
		// A driver may make its device nodes when it is first asked.
		r.Prover.machine = sync.OnceValue(host.Fingerprint)
	})
	ctx = child.Watch(ctx, func(any) func(string, any, error) {
		enter()
		return nil
	})
	return host.Describe(ctx, query)
}

// cores lists the platform's. There are two where two compilers built it.
func (r *Run) cores() []bundles.Part {
	return base.Filter(r.Release.Index.Parts, func(p bundles.Part) bool {
		return p.Kind == bundles.KindCore && p.Platform == r.Host.Platform && p.Variant != bundles.Linked
	})
}

// CorePaths returns the paths of the chosen core's libraries.
func (r *Run) CorePaths() []string { return r.Where.Paths(bundles.RoleLibrary, r.Result.CPU.Core) }

// ChooseAgain goes on without a backend that passed its trial and did not load.
func (r *Run) ChooseAgain(ctx context.Context, backend int, why *choose.Refusal) error {
	r.Prover.forget(r.Modules[backend].TrialKey)
	r.Failed[choose.Whole(r.Result.Backends[backend].Bundle)] = why
	r.mode.Whole = false
	return r.settle(ctx)
}

// settle chooses, fetches and tries until all that is chosen works. Each failure becomes a reason in the next choice.
func (r *Run) settle(ctx context.Context) error {
	for {
		var err error
		if r.Result, err = choose.Choose(r.Release.Index, r.Host, r.Policy, r.Failed); err != nil {
			return err
		}
		needed := r.neededParts()
		if r.foreign {
			r.Release.FindWays(ctx, needed...)
			return nil
		}
		if r.mode.Predict {
			r.Release.FindWays(ctx, r.Later()...)
		}
		r.Release.Expect(needed...)
		found, err := r.prepareAll(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil || len(found) == 0 {
			return err
		}
		for _, failure := range found.Records() {
			if failure.Reason == reasonPostponed {
				return postponed(failure.Message)
			}
			if failure.Reason == choose.ReasonUnavailable && r.mode.Whole {
				return fmt.Errorf("%s did not arrive: %s", failure.Bundle, failure.Message)
			}
		}
		r.Release.Unexpect(needed...)
		maps.Copy(r.Failed, found)
	}
}

// prepareAll returns what has newly failed.
func (r *Run) prepareAll(ctx context.Context) (choose.Failures, error) {
	backends := r.Result.Backends
	found := choose.Failures{}
	var err error
	if r.Where, err = r.place(ctx, r.Result.CPU.Parts()...); err != nil {
		otherCoreMayDo := len(backends) > 0 && len(r.cores()) > 1 && r.Policy.LoadedCore == ""
		if !otherCoreMayDo || errors.Is(err, fetch.ErrPostponed) {
			return nil, err
		}
		for _, backend := range backends {
			found[choose.Whole(backend.Bundle)] = choose.Refuse(choose.ReasonUnavailable, "%v", err)
		}
		return found, nil
	}
	if err := child.Ready(); err != nil && len(backends) > 0 && !r.mode.Predict {
		return nil, err
	}
	failures := make([]choose.Failures, len(backends))
	keys := make([]string, len(backends))
	r.Modules = make([]*process.Module, len(backends))
	var preparing sync.WaitGroup
	for i, backend := range backends {
		keys[i] = fmt.Sprint(backend.Bundle, backend.Variables(), r.Release.Content(backend.Parts...))
		r.Modules[i] = r.proven[keys[i]]
		if r.Modules[i] == nil {
			preparing.Go(func() { r.Modules[i], failures[i] = r.prepareOrDrop(ctx, backend) })
		}
	}
	preparing.Wait()
	for i := range backends {
		r.proven[keys[i]] = r.Modules[i]
		maps.Copy(found, failures[i])
	}
	return found, nil
}
