package loader

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const reportFormat = 1

// reportFile is a host description with one more key, so all that reads a description reads a report.
type reportFile struct {
	*host.Description
	Report *reportBody `json:"report"`
}

type reportBody struct {
	Format  int             `json:"format"`
	Time    time.Time       `json:"time"`
	Loader  string          `json:"loader"`
	Source  string          `json:"source"`
	Options reportedOptions `json:"options"`
	// Choice is what Open would load. If there is none, Error says why.
	Choice   *Choice    `json:"choice,omitempty"`
	Error    string     `json:"error,omitempty"`
	Attempts []attempt  `json:"attempts"`
	Children []childRun `json:"children"`
	Store    storeState `json:"store"`
	Log      []string   `json:"log"`
}

type reportedOptions struct {
	Only           []matrix.Backend `json:"only,omitempty"`
	Prefer         []matrix.Backend `json:"prefer,omitempty"`
	Without        []matrix.Backend `json:"without,omitempty"`
	Level          string           `json:"level,omitempty"`
	Variant        string           `json:"variant,omitempty"`
	MinMemory      uint64           `json:"min_memory,omitempty"`
	AllUsable      bool             `json:"all_usable,omitempty"`
	RequireGPU     bool             `json:"require_gpu,omitempty"`
	AllowSoftware  bool             `json:"allow_software,omitempty"`
	WithoutRuntime bool             `json:"without_runtime,omitempty"`
}

// attempt is one version that was rehearsed.
type attempt struct {
	Name     string          `json:"name"`
	Version  string          `json:"version"`
	GGML     string          `json:"ggml"`
	Digest   string          `json:"digest"`
	Failures []failureRecord `json:"failures"`
	Error    string          `json:"error,omitempty"`
}

// childRun is one question to a driver, or one trial.
type childRun struct {
	Request any      `json:"request"`
	Answer  any      `json:"answer,omitempty"`
	Error   string   `json:"error,omitempty"`
	Seconds float64  `json:"seconds"`
	Log     []string `json:"log,omitempty"`
}

type storeState struct {
	Dir      string    `json:"dir"`
	Size     int64     `json:"size"`
	Free     uint64    `json:"free"`
	Versions []Version `json:"versions,omitempty"`
	// Choice is what a start from the store would have made of the remembered answers.
	Choice *Choice `json:"choice,omitempty"`
}

func (s *settings) asReported() reportedOptions {
	return reportedOptions{
		s.only,
		s.prefer,
		s.without,
		s.level,
		s.variant,
		s.minMemory,
		s.all,
		s.requireGPU,
		s.software,
		s.withoutRuntime,
	}
}

// replay is what a report says of the choice.
type replay struct {
	Options  reportedOptions
	Attempts []attempt
}

// Replay is [ForHost] for what [Report] wrote: the choice is made with the options given there, unless others replace
// them, and what failed there fails again. It also takes a plain host description.
func Replay(report []byte) (Option, error) {
	machine, err := host.Parse(report)
	if err != nil {
		return nil, err
	}
	var file struct {
		Report struct {
			Format int
			replay
		}
	}
	switch err := json.Unmarshal(base.Text(report), &file); {
	case file.Report.Format > reportFormat:
		return nil, fault.Mark(
			fault.Inputf("the report has format %d, which is newer than this ggmlpack reads (%d); upgrade ggmlpack",
				file.Report.Format, reportFormat),
			host.ErrNewerFormat,
		)
	case err != nil:
		return nil, fault.Mark(fault.Inputf("the report is damaged (%w); `ggmlpack report` writes a new one", err),
			host.ErrInvalid)
	}
	return func(s *settings) {
		s.host = machine
		s.replay = file.Report.replay
	}, nil
}

// takeReportedOptions fills in what the caller has left open.
func (s *settings) takeReportedOptions() {
	o := s.replay.Options
	if len(s.only)+len(s.prefer)+len(s.without) == 0 {
		s.only = o.Only
		s.prefer = o.Prefer
		s.without = o.Without
	}
	s.level = cmp.Or(s.level, o.Level)
	s.variant = cmp.Or(s.variant, o.Variant)
	s.minMemory = cmp.Or(s.minMemory, o.MinMemory)
	s.all = s.all || o.AllUsable
	s.requireGPU = s.requireGPU || o.RequireGPU
	s.software = s.software || o.AllowSoftware
	s.withoutRuntime = s.withoutRuntime || o.WithoutRuntime
}

// failuresIn returns what failed in this version on the reported machine, or else in the newest that was tried there.
func (r replay) failuresIn(index *bundles.Index) failures {
	if len(r.Attempts) == 0 {
		return nil
	}
	a := r.Attempts[max(0, slices.IndexFunc(r.Attempts, func(a attempt) bool { return a.Name == index.Name && a.Version == index.Version }))]
	return failuresOf(a.Failures, fmt.Sprintf("; that is from the report, with %s %s", a.Name, a.Version))
}
