package loader

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// failureRecord is one entry of failures, as the store and a report hold it.
type failureRecord struct {
	Bundle string `json:"bundle"`
	// Device is the driver's index of the card, or -1 for all.
	Device  int    `json:"device"`
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

func (f failures) records() []failureRecord {
	records := []failureRecord{}
	for key, why := range f {
		records = append(records, failureRecord{key.bundle, key.device, why.reason, why.message})
	}
	slices.SortFunc(records, func(a, b failureRecord) int {
		return cmp.Or(cmp.Compare(a.Bundle, b.Bundle), cmp.Compare(a.Device, b.Device))
	})
	return records
}

func failuresOf(records []failureRecord, postscript string) failures {
	f := failures{}
	for _, record := range records {
		f[failureKey{record.Bundle, record.Device}] = &refusal{record.Reason, record.Message + postscript}
	}
	return f
}

// failedTrial is what the store remembers of one.
type failedTrial struct {
	Failures []failureRecord
	Took     time.Duration
}

func contentOf(parts ...bundles.Part) string {
	var content []string
	for _, part := range parts {
		for _, file := range part.Files {
			content = append(content, file.SHA256)
		}
	}
	return memo.Key(content)
}

// trialKey changes with all that might make a trial end otherwise.
func (h *rehearsal) trialKey(bundle bundles.Bundle, env []string, parts ...bundles.Part) string {
	return memo.Key("failed trial", h.release.source.String(), bundle.String(), contentOf(parts...), env,
		h.settings.trialLimit(), h.machine())
}

func (h *rehearsal) planKey(plan *candidate) string {
	return h.trialKey(plan.bundle, plan.visibility(plan.cards), append(h.coreOf(plan), plan.parts...)...)
}

// remember keeps a failed trial. A missing library is quickly seen, and the user may supply it at any time.
func (h *rehearsal) remember(key string, found failures, took time.Duration) {
	if records := found.records(); records[0].Reason != ReasonMissingLibrary {
		h.release.store.Answers().PutFailure(key, failedTrial{records, took}, memo.Trials)
	}
}

// recallTrial returns the failures of a trial that is not due again. If the caller can do nothing without the backend,
// a trial that failed quickly is always due.
func (h *rehearsal) recallTrial(key string, demanded bool) failures {
	var last failedTrial
	if h.settings.recheck {
		return nil
	}
	left := h.release.store.Answers().GetFailure(key, &last)
	if left == 0 || len(last.Failures) == 0 ||
		demanded && last.Took < 2*time.Second && last.Failures[0].Reason != ReasonTimedOut {
		return nil
	}
	return failuresOf(last.Failures, "; "+againIn(left))
}

// recall returns what is remembered against a plan.
func (h *rehearsal) recall(plan *candidate) failures {
	if found := h.recallCrash(plan); found != nil {
		return found
	}
	return h.recallTrial(h.planKey(plan), len(h.settings.only) > 0 || h.settings.requireGPU)
}

func againIn(left time.Duration) string {
	wait := strings.TrimSuffix(max(time.Minute, left.Round(time.Minute)).String(), "0s")
	return fmt.Sprintf("it is tried again in %s, or sooner if its driver or the release changes", wait)
}

// predict is pick with the failures that Open would remember.
func (r *release) predict(ctx context.Context) (*Choice, error) {
	h, err := r.newRehearsal(ctx, r.settings)
	if err != nil {
		return nil, err
	}
	for {
		choice, err := choose(r.index, h.host, h.settings, h.failed)
		news := failures{}
		if err == nil {
			for _, plan := range choice.plans {
				maps.Copy(news, h.recall(plan))
			}
		}
		if len(news) == 0 {
			return r.priced(choice), err
		}
		maps.Copy(h.failed, news)
	}
}
