package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Report gathers what a support request needs, and writes it to Out if that is set.
type Report struct {
	From From
	Out  string
}

// Run returns the report.
func (j Report) Run(ctx context.Context, progress *ui.Progress) (*json.RawMessage, error) {
	source, options, err := j.From.Locate(progress)
	if err != nil {
		return nil, err
	}
	if old, err := limits.Report.ReadFile(j.Out); len(old) > 0 || errors.Is(err, limits.ErrExceeded) {
		if _, err := loader.Replay(old); err != nil {
			return nil, fault.Inputf("%s is there and is not a report; name another file", j.Out)
		}
	}
	defer progress.EndTransfers()
	report, err := loader.Report(ctx, source, options...)
	if err != nil {
		return nil, err
	}
	if j.Out != "" {
		if err := fsutil.WriteFile(j.Out, report); err != nil {
			return nil, fmt.Errorf("cannot write the report: %w", err)
		}
	}
	return new(json.RawMessage(report)), nil
}

// Crash reports that a backend crashed in real work, or with Clear takes such reports back.
type Crash struct {
	From           From
	Backend, Cause string
	Clear          bool
}

// Run returns what a start from the store chooses from now on.
func (j Crash) Run(ctx context.Context, progress *ui.Progress) (*loader.Choice, error) {
	source, options, err := j.From.Locate(progress)
	if err != nil {
		return nil, err
	}
	if j.Clear {
		err = loader.ClearCrash(ctx, source, matrix.Backend(j.Backend), options...)
	} else {
		err = loader.ReportCrash(ctx, source, matrix.Backend(j.Backend), j.Cause, options...)
	}
	if err != nil {
		return nil, err
	}
	return loader.Pick(ctx, source, append(options, loader.Offline())...)
}
