package loader

import (
	"context"

	"github.com/ggmlpack/ggmlpack/internal/load/report"
	"github.com/ggmlpack/ggmlpack/internal/load/start"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Report returns one JSON file for a support request: the host, the release, the choice, each trial with its log, and
// the store's state. It does all that [Open] does short of loading, and asks every driver and tries each chosen backend
// anew, but later starts go as they would have without it. What goes wrong on the way is in the report, and no error.
// The home folder, the login name, all of the release's URL but its host, and the values of variables that look like
// secrets are left out. [Replay] makes the same choice on another machine.
func Report(ctx context.Context, source Source, options ...Option) ([]byte, error) {
	o, err := configureHere(options)
	if err == nil {
		err = child.Ready()
	}
	if err != nil {
		return nil, err
	}
	return report.Make(ctx, source, o)
}

// Replay is [ForHost] for what [Report] wrote: the choice is made with the options given there, unless others replace
// them, and what failed there fails again. It also takes a plain host description.
func Replay(data []byte) (Option, error) {
	replay, err := report.Parse(data)
	if err != nil {
		return nil, err
	}
	return func(s *settings) {
		s.Trial.Host = replay.Host
		s.Trial.Replayed = replay.Failures
		s.reported = replay.Options
	}, nil
}

// ReportCrash tells the loader that a backend crashed in real work, in the version that was opened last. Later starts
// leave it out, with cause in the reason, until its module or its driver changes or a day has passed. Reports during
// that time count as one, and a crash after it makes the time four times as long. Naming the backend with [Only] or
// GGMLPACK_BACKEND still loads it. The call uses no network, and suits the next start of a program that died, or the
// process that watched it.
func ReportCrash(ctx context.Context, source Source, backend matrix.Backend, cause string, options ...Option) error {
	run, err := lastOpened(ctx, source, backend, options)
	if err != nil {
		return err
	}
	return trial.Crashes{Run: run}.ReportCrash(cause)
}

// ClearCrash takes back all that [ReportCrash] has been told of a backend.
func ClearCrash(ctx context.Context, source Source, backend matrix.Backend, options ...Option) error {
	run, err := lastOpened(ctx, source, backend, options)
	if err != nil {
		return err
	}
	return trial.Crashes{Run: run}.ClearCrash()
}

func lastOpened(ctx context.Context, source Source, backend matrix.Backend, options []Option) (*trial.Run, error) {
	o, err := configureHere(options)
	if err != nil {
		return nil, err
	}
	return start.LastOpened(ctx, source, backend, o)
}
