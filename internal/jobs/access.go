package jobs

import (
	"context"
	"errors"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Access tries the right to publish to each destination. It needs no release, and leaves nothing behind.
type Access struct{ Destinations []string }

// Accessed tells what each destination answered.
type Accessed struct {
	Destinations []AccessOutcome `json:"destinations"`
}

// AccessOutcome is one destination's answer.
type AccessOutcome struct {
	Destination string `json:"destination"`
	// Status is "ok", "failed", or "unknown" where the destination refused nothing but gave no proof.
	Status string `json:"status"`
}

// Run does the job. It tries every destination, so that one run shows all that is to mend.
func (j Access) Run(ctx context.Context, progress *ui.Progress) (*Accessed, error) {
	result := &Accessed{}
	var failures []error
	for _, destination := range j.Destinations {
		destination = strings.TrimSpace(destination)
		outcome := AccessOutcome{Destination: redact.URLs(destination), Status: "unknown"}
		known, err := tryAccess(ctx, destination, progress)
		if err != nil {
			outcome.Status = "failed"
			failures = append(failures, err)
		} else if known {
			outcome.Status = "ok"
		}
		result.Destinations = append(result.Destinations, outcome)
	}
	return result, errors.Join(failures...)
}

func tryAccess(ctx context.Context, destination string, progress *ui.Progress) (known bool, err error) {
	f, err := formatFor(destination)
	if err != nil {
		return false, err
	}
	if f.access == nil {
		return false, nil
	}
	return f.access(ctx, f.address(destination), progress)
}
