package report

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
)

// Replay is what a report says of a choice.
type Replay struct {
	Host    *host.Description
	Options choose.Preferences

	attempts []attempt
}

// Parse reads a report, or a plain host description.
func Parse(data []byte) (*Replay, error) {
	machine, err := host.Parse(data)
	if err != nil {
		return nil, err
	}
	var read struct {
		Report struct {
			Format   int
			Options  choose.Preferences
			Attempts []attempt
		}
	}
	err = json.Unmarshal(base.Text(data), &read)
	if read.Report.Format > format {
		err = fault.Inputf("the report has format %d, which is newer than this ggmlpack reads (%d); upgrade ggmlpack",
			read.Report.Format, format)
		return nil, fault.Mark(err, host.ErrNewerFormat)
	}
	if err != nil {
		err = fault.Inputf("the report is damaged (%w); `ggmlpack report` writes a new one", err)
		return nil, fault.Mark(err, host.ErrInvalid)
	}
	return &Replay{Host: machine, Options: read.Report.Options, attempts: read.Report.Attempts}, nil
}

// Failures returns what failed in this version on the reported machine, or else in the newest that was tried there.
func (r *Replay) Failures(index *bundles.Index) choose.Failures {
	if len(r.attempts) == 0 {
		return nil
	}
	isThis := func(a attempt) bool { return a.Name == index.Name && a.Version == index.Version }
	a := r.attempts[max(0, slices.IndexFunc(r.attempts, isThis))]
	return choose.FailuresOf(a.Failures, fmt.Sprintf("; that is from the report, with %s %s", a.Name, a.Version))
}
