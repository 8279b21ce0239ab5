package trial

import (
	"fmt"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// failedTrial is what the store remembers of one.
type failedTrial struct {
	Failures []choose.FailureRecord
	Took     time.Duration
}

// failureKey changes with all that might make a trial end otherwise.
func (r *Run) failureKey(bundle bundles.Bundle, env []string, parts ...bundles.Part) string {
	return memo.Key("failed trial", r.Release.Source.String(), bundle.String(), r.Release.Content(parts...), env,
		r.Prover.deadline, r.Prover.isExact, r.Prover.machine())
}

// remembered returns what is known against a backend.
func (r *Run) remembered(backend *choose.Candidate, key string) choose.Failures {
	if found := (Crashes{r}).reportedCrash(backend); found != nil {
		return found
	}
	return r.Prover.recallFailure(key, len(r.Policy.Only) > 0 || r.Policy.RequireGPU)
}

func (p *Prover) remember(key string, answer any) {
	if !p.forgetful {
		p.answers.Put(key, answer)
	}
}

func (p *Prover) forget(key string) {
	if !p.forgetful {
		p.answers.Forget(key)
	}
}

// rememberFailure keeps a failed trial. A missing library is quickly seen, and the user may supply it at any time.
func (p *Prover) rememberFailure(key string, found choose.Failures, took time.Duration) {
	if records := found.Records(); records[0].Reason != choose.ReasonMissingLibrary && !p.forgetful {
		p.answers.PutFailure(key, failedTrial{records, took}, memo.Trials)
	}
}

// recallFailure returns the failures of a trial that is not due again. If the caller can do nothing without the
// backend, a trial that failed quickly is always due. So is a postponed one, for a caller that has time.
func (p *Prover) recallFailure(key string, demanded bool) choose.Failures {
	var last failedTrial
	left := p.answers.GetFailure(key, &last)
	if p.recheck || left == 0 || len(last.Failures) == 0 {
		return nil
	}
	reason := last.Failures[0].Reason
	failedQuickly := last.Took < 2*time.Second && reason != choose.ReasonTimedOut
	hasTime := p.limit == 0 || p.limit >= p.deadline
	if demanded && failedQuickly || reason == reasonPostponed && hasTime {
		return nil
	}
	return choose.FailuresOf(last.Failures, "; "+againIn(left))
}

func againIn(left time.Duration) string {
	wait := strings.TrimSuffix(max(time.Minute, left.Round(time.Minute)).String(), "0s")
	return fmt.Sprintf("it is tried again in %s, or sooner if its driver or the release changes", wait)
}
