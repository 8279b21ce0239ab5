package build

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
)

// Status is how a part ended.
type Status string

// The statuses of a part.
const (
	Built   Status = "built"
	Cached  Status = "cached"
	Planned Status = "planned"
	Skipped Status = "skipped"
	Failed  Status = "failed"
)

// Outcome is one row of the closing table.
type Outcome struct {
	// Part is a part's ID, or platform/backend for cells that were skipped, with their Levels.
	Part    string   `json:"part"`
	Levels  []string `json:"levels,omitempty"`
	Status  Status   `json:"status"`
	Reason  string   `json:"reason,omitempty"`
	Log     string   `json:"log,omitempty"`
	Seconds float64  `json:"seconds,omitempty"`

	// required makes a skip an error.
	required bool
}

// Result is what a run did.
type Result struct {
	GGML string `json:"ggml"`
	// Version is the release's.
	Version string          `json:"version"`
	Project bundles.Project `json:"project,omitzero"`
	Parts   []Outcome       `json:"parts"`
	// Release is the folder that was written, and Bundles all that it now holds.
	Release string   `json:"release,omitempty"`
	Bundles []string `json:"bundles,omitempty"`
	// Commands are those of a dry run.
	Commands []string `json:"commands,omitempty"`
}

// newResult says how far the tasks have come. With strict, every skip is an error.
func newResult(planned *plan.Plan, tasks []*task, strict bool) *Result {
	head := planned.Head
	result := &Result{GGML: planned.Source.Version, Version: head.Version, Project: head.Project, Parts: []Outcome{}}
	for _, part := range partsOf(tasks) {
		outcome := Outcome{
			Part:    part.id(),
			Status:  cmp.Or(part.status, Planned),
			Seconds: part.elapsed.Round(time.Second).Seconds(),
		}
		if part.failed() {
			outcome.Status = Failed
			outcome.Reason = part.err.Error()
			outcome.Log = cmake.LogOf(part.err)
		}
		result.Parts = append(result.Parts, outcome)
	}
	for _, skip := range planned.Skipped {
		result.Parts = append(result.Parts, Outcome{
			Part:     skip.Name,
			Levels:   skip.Levels,
			Status:   Skipped,
			Reason:   skip.Reason,
			required: skip.Outright || strict || len(tasks) == 0,
		})
	}
	return result
}

// Err is not nil if a part failed, or a cell was skipped that had to be built.
func (r *Result) Err() error {
	if i := slices.IndexFunc(r.Parts, func(o Outcome) bool { return o.Status == Failed }); i >= 0 {
		return fmt.Errorf("%s failed", r.Parts[i].Part)
	}
	if i := slices.IndexFunc(r.Parts, func(o Outcome) bool { return o.required }); i >= 0 {
		return fmt.Errorf("%s cannot be built here: %s", r.Parts[i].Part, r.Parts[i].Reason)
	}
	return nil
}
