package build

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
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

func (p *plan) result(request Request) *Result {
	result := &Result{GGML: p.tree.Version, Version: p.head.Version, Project: p.head.Project, Parts: []Outcome{}}
	for _, pb := range p.parts() {
		outcome := Outcome{
			Part:    pb.part.ID,
			Status:  cmp.Or(pb.status, Planned),
			Seconds: pb.elapsed.Round(time.Second).Seconds(),
		}
		if pb.err != nil {
			outcome.Status = Failed
			outcome.Reason = pb.err.Error()
			outcome.Log = cmake.LogOf(pb.err)
		}
		result.Parts = append(result.Parts, outcome)
	}
	for _, skipped := range p.skipped {
		skipped.required = skipped.required || request.Strict || len(p.jobs) == 0
		result.Parts = append(result.Parts, skipped)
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
