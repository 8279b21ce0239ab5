package jobs

import (
	"context"
	"errors"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// ErrFindings is the error of a job whose result already tells what is wrong.
var ErrFindings = errors.New("the report holds an error")

// Audit judges each path, or with Diff, what is lost from the first path to the second.
type Audit struct {
	Paths, With, Baseline []string
	// Policy is the path of the policy. If it is nil, the policy is the one that Config names.
	Policy *string
	Config string
	Diff   bool
}

// Audited has one shape for any number of paths: each finding and group names its input.
type Audited struct {
	Findings []auditFinding `json:"findings"`
	Accepted []auditFinding `json:"accepted,omitempty"`
	Groups   []auditGroup   `json:"groups,omitempty"`
	Notes    []string       `json:"notes,omitempty"`
	Changes  []audit.Change `json:"changes,omitempty"`
	// Reports has the report of each of Inputs.
	Reports []*audit.Report `json:"-"`
	Inputs  []string        `json:"-"`
}

type auditFinding struct {
	audit.Finding
	Input string `json:"input"`
}

type auditGroup struct {
	audit.Group
	Input string `json:"input"`
}

// Run does the job.
func (j Audit) Run(ctx context.Context, progress *ui.Progress) (*Audited, error) {
	if j.Policy == nil {
		cfg, err := config.Load(j.Config)
		if err != nil {
			return nil, err
		}
		j.Policy = &cfg.Audit.Policy
	}
	opts := []audit.Option{
		audit.With(j.With...),
		audit.Baseline(j.Baseline...),
		audit.Policy(*j.Policy),
		audit.Progress(progress),
	}
	judge := audit.Path
	inputs := j.Paths
	if j.Diff {
		if len(j.Paths) != 2 {
			return nil, fault.Inputf("--diff takes two paths, the old release and the new one")
		}
		inputs = j.Paths[1:]
		judge = func(ctx context.Context, path string, opts ...audit.Option) (*audit.Report, error) {
			return audit.Diff(ctx, j.Paths[0], path, opts...)
		}
	}
	result := &Audited{Findings: []auditFinding{}}
	var failure error
	for _, path := range inputs {
		report, err := judge(ctx, path, opts...)
		if err != nil {
			return nil, err
		}
		if report.Err() != nil {
			failure = ErrFindings
		}
		result.add(redact.URLs(path), report)
	}
	return result, failure
}

func (r *Audited) add(path string, report *audit.Report) {
	r.Inputs = append(r.Inputs, path)
	r.Reports = append(r.Reports, report)
	r.Changes = append(r.Changes, report.Changes...)
	for _, finding := range report.Findings {
		r.Findings = append(r.Findings, auditFinding{finding, path})
	}
	for _, finding := range report.Accepted {
		r.Accepted = append(r.Accepted, auditFinding{finding, path})
	}
	for _, group := range report.Groups {
		r.Groups = append(r.Groups, auditGroup{group, path})
	}
	r.Notes = append(r.Notes, report.Notes...)
}
