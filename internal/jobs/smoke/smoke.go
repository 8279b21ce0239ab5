// Package smoke runs a release's programs before the release goes out: the configuration's commands, and each
// shipped program by itself. No result is remembered, because a program can read anything.
package smoke

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// The statuses of an [Outcome].
const (
	OK     = "ok"
	Failed = "failed"
	NotRun = "not-run"
)

// Outcome is how one command ended in one bundle.
type Outcome struct {
	Bundle  string `json:"bundle"`
	Command string `json:"command"`
	Status  string `json:"status"`
	RanOn   string `json:"ran_on,omitempty"`
	Message string `json:"message,omitempty"`
}

// cannotRun says why a bundle cannot be tried on this machine, which is no fault of the bundle's.
type cannotRun struct{ error }

func outcomeOf(bundle bundles.Bundle, command []string, ranOn string, err error) Outcome {
	outcome := Outcome{Bundle: bundle.String(), Command: redact.Text(proc.Quote(command...)), Status: OK, RanOn: ranOn}
	if err != nil {
		outcome.Status = Failed
		outcome.Message = redact.Text(err.Error())
	}
	if errors.As(err, new(cannotRun)) {
		outcome.Status = NotRun
	}
	return outcome
}

// Gate decides whether the release in Dir may go out.
type Gate struct {
	Dir    string
	Index  *bundles.Index
	Config *config.Config
	// Unfinished is set while the release is still being built, when a command need not be able to run here.
	Unfinished bool
	Progress   *ui.Progress
}

// HasWork reports whether there is a command to run or a program to start.
func (g Gate) HasWork() bool { return len(g.Config.Smoke) > 0 || len(shippedPrograms(g.Index)) > 0 }

// Run returns every outcome, and an error unless the release may go out.
func (g Gate) Run(ctx context.Context) ([]Outcome, error) {
	outcomes := []Outcome{}
	var neverRan error
	for _, command := range g.Config.Smoke {
		own := g.runInEachBundle(ctx, command)
		outcomes = append(outcomes, own...)
		ran := slices.ContainsFunc(own, func(o Outcome) bool { return o.Status != NotRun })
		if len(own) > 0 && !ran && !command.Optional && !g.Unfinished {
			neverRan = fmt.Errorf("%s must not go out: `%s` could run in no bundle here (%s: %s). "+
				"Run it on a machine that can and give --no-smoke on this one, or set `optional: true` beside it",
				g.Dir, own[0].Command, own[0].Bundle, own[0].Message)
		}
	}
	outcomes = append(outcomes, g.startPrograms(ctx)...)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, o := range outcomes {
		if o.Status == Failed {
			return outcomes, fmt.Errorf("%s must not go out: in %s, `%s` %s", g.Dir, o.Bundle, o.Command, o.Message)
		}
	}
	return outcomes, neverRan
}

func (g Gate) runInEachBundle(ctx context.Context, command config.Smoke) []Outcome {
	var outcomes []Outcome
	for _, bundle := range g.Index.Bundles {
		if covers(command.Cells, bundle) && ctx.Err() == nil {
			ranOn, err := g.runCommand(ctx, command, bundle)
			outcomes = append(outcomes, outcomeOf(bundle, command.Run, ranOn, err))
		}
	}
	return outcomes
}

func covers(cells []matrix.Selector, bundle bundles.Bundle) bool {
	return len(cells) == 0 || slices.ContainsFunc(cells, func(s matrix.Selector) bool {
		return s.Matches(matrix.Cell{Platform: bundle.Platform, Backend: bundle.Backend})
	})
}
