package fetch

import "log/slog"

// Phase is a step of a start that may take time. Later versions may add more.
type Phase string

// The phases.
const (
	PhaseIndex   Phase = "index"
	PhaseDrivers Phase = "drivers"
	PhaseFetch   Phase = "fetch"
	PhaseTrial   Phase = "trial"
	PhaseLoad    Phase = "load"
)

// Progress says how much of one part's download has arrived, and how much of all that the call downloads.
type Progress struct {
	Part     string
	Done     int64
	Total    int64
	AllDone  int64
	AllTotal int64
}

// Events is where the caller hears of a start. The functions may be nil.
type Events struct {
	Logger     *slog.Logger
	OnPhase    func(Phase, string)
	OnProgress func(Progress)
}

// Enter tells that a phase begins.
func (e Events) Enter(phase Phase, subject string) {
	if e.OnPhase != nil {
		e.OnPhase(phase, subject)
	}
}

func (e Events) progress(p Progress) {
	if e.OnProgress != nil {
		e.OnProgress(p)
	}
}
