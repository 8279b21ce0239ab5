package trial

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Prover tries modules in child processes, and remembers how that went.
type Prover struct {
	store     *store.Store
	answers   memo.Folder
	recheck   bool
	forgetful bool
	deadline  time.Duration
	// isExact is set if the user gave the deadline.
	isExact bool
	// limit, if set, is how long a start waits that has another version to use.
	limit   time.Duration
	machine func() string
	events  fetch.Events
}

func newProver(release *fetch.Release, o Options, limit time.Duration) *Prover {
	return &Prover{
		store:     release.Store,
		answers:   release.Store.Answers(),
		recheck:   o.Recheck,
		forgetful: o.Forgetful,
		deadline:  cmp.Or(o.Timeout, usualDeadline),
		isExact:   o.Timeout != 0,
		limit:     limit,
		machine:   sync.OnceValue(host.Fingerprint),
		events:    release.Events,
	}
}

// Patient returns the prover for trials that no start is waiting for.
func (p *Prover) Patient() *Prover {
	patient := *p
	patient.limit = 0
	patient.machine = sync.OnceValue(host.Fingerprint)
	return &patient
}

type verdict struct {
	Devices []ggml.Properties
	Reason  choose.Reason
	Message string
}

var trialJob = child.Define("trial", func(spec process.Spec) (verdict, error) {
	_, devices, err := spec.Start()
	if err != nil {
		why := LoadRefusal(spec.Module, err)
		return verdict{Reason: why.Reason, Message: why.Message}, nil
	}
	var v verdict
	for _, device := range devices {
		switch err := device.Prove(); {
		case errors.Is(err, ggml.ErrWrong):
			return verdict{Reason: choose.ReasonWrongResult, Message: err.Error() + "; update its driver"}, nil
		case err != nil && !errors.Is(err, ggml.ErrUnsupported):
			return verdict{Reason: choose.ReasonLoadFailed, Message: err.Error()}, nil
		}
		found := device.Properties()
		found.BLAS = spec.Module.BLAS()
		v.Devices = append(v.Devices, found)
	}
	return v, nil
})

// missingLibraryWords are those of glibc (and of package dl on Windows), musl, macOS and Android.
var missingLibraryWords = []string{
	"cannot open shared object file",
	"Error loading shared library",
	"Library not loaded",
	`" not found`,
}

// LoadRefusal explains why a module did not load.
func LoadRefusal(m ggml.Module, err error) *choose.Refusal {
	isSaid := func(words string) bool { return strings.Contains(err.Error(), words) }
	if !slices.ContainsFunc(missingLibraryWords, isSaid) {
		return choose.Refuse(choose.ReasonLoadFailed, "%v", err)
	}
	remedy := "the bundle should hold it, so tell the release's publisher"
	if len(m.Libraries) == 0 {
		remedy = "use a bundle that holds the vendor's runtime, or put that library on the library path"
	}
	return choose.Refuse(choose.ReasonMissingLibrary, "%s needs a library that is missing (%v); %s",
		filepath.Base(m.Path), err, remedy)
}

// Prove has a child process load the module and compute on each of its devices, unless it has passed that before.
// It fills in the module's devices, and the place of its kernels.
func (p *Prover) Prove(ctx context.Context, m *process.Module) *choose.Refusal {
	p.leadToKernelCache(m)
	// A server may have changed since.
	remembers := m.Spec.Server == ""
	m.TrialKey = memo.Key("trial", m.Spec, m.Content, p.machine())
	if remembers && !p.recheck && p.answers.Get(m.TrialKey, &m.Devices) {
		return nil
	}
	p.forget(m.TrialKey)
	name := filepath.Base(m.Spec.Module.Path)
	p.events.Enter(fetch.PhaseTrial, string(m.Backend))
	deadline := p.deadlineFor(m, 1)
	isCutShort := p.limit > 0 && p.limit < deadline.Total
	if isCutShort {
		deadline.Total = p.limit
	}
	v, err := trialJob.RunUntil(ctx, deadline, m.Spec, m.Spec.Env...)
	store.KernelsOf(p.store).Trim()
	switch {
	case errors.Is(err, child.ErrTimeout) && isCutShort && !errors.Is(err, child.ErrIdle):
		return choose.Refuse(reasonPostponed, "the trial of %s %v; an update waits for it", name, fetch.ErrPostponed)
	case errors.Is(err, child.ErrTimeout):
		return choose.Refuse(choose.ReasonTimedOut, "%s: %v; %s gives it longer", name, err, child.TimeoutVariable)
	case errors.Is(err, child.ErrCrashed):
		return choose.Refuse(choose.ReasonCrashed, "%s: %v", name, err)
	case err != nil:
		return choose.Refuse(choose.ReasonLoadFailed, "%s: %v", name, err)
	case v.Reason != "":
		return &choose.Refusal{Reason: v.Reason, Message: v.Message}
	case len(v.Devices) == 0 && m.Backend != matrix.RPC:
		return choose.Refuse(choose.ReasonNoDevice, "%s loads, but accepts none of this machine's devices", name)
	}
	m.Devices = v.Devices
	if remembers {
		p.remember(m.TrialKey, m.Devices)
	}
	return nil
}
