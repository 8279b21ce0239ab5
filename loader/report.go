package loader

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
)

// Report returns one JSON file for a support request: the host, the release, the choice, each trial with its log, and
// the store's state. It does all that [Open] does short of loading, and asks every driver and tries each chosen backend
// anew. What goes wrong on the way is in the report, and no error. The home folder's path, credentials in URLs and the
// values of variables that look like secrets are left out. [Replay] makes the same choice on another machine.
func Report(ctx context.Context, source Source, options ...Option) ([]byte, error) {
	s, err := configureHere(options)
	if err == nil {
		err = child.Ready()
	}
	if err != nil {
		return nil, err
	}
	body := &reportBody{
		Format:  reportFormat,
		Time:    time.Now().UTC().Truncate(time.Second),
		Loader:  loaderVersion(),
		Source:  source.String(),
		Options: s.asReported(),
	}
	var log strings.Builder
	s.logger = slog.New(
		slog.NewMultiHandler(s.logger.Handler(), slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	)
	ctx = child.Watch(ctx, body.watcher())
	body.Store = s.storeState(ctx, source, options)

	var asked []*host.Description
	s.recheck = true
	s.rehearsed = func(h *rehearsal, err error) {
		asked = append(asked, h.host)
		body.Attempts = append(body.Attempts, attemptOf(h, err))
	}
	winner, err := rehearseFor(ctx, source, s, false)
	if err != nil {
		body.Error = err.Error()
	} else {
		body.Choice = winner.release.priced(winner.choice)
		body.Choice.Release = winner.version
		body.Choice.Held = winner.held
	}
	machine, err := describeFully(ctx, s, asked)
	if err != nil {
		return nil, err
	}
	body.Log = lines(log.String())
	data, err := json.MarshalIndent(reportFile{machine, body}, "", "  ")
	return append(anonymise(data), '\n'), err
}

// describeFully adds the drivers that the rehearsals had no need of, so that the report answers for any release.
func describeFully(ctx context.Context, s *settings, asked []*host.Description) (*host.Description, error) {
	query := host.Everything()
	query.Timeout = s.timeout
	var drivers []host.Driver
	libraries := map[string]string{}
	for _, h := range asked {
		maps.Copy(libraries, h.Libraries)
		for _, driver := range h.Drivers {
			if i := slices.Index(query.APIs, driver.API); i >= 0 {
				query.APIs = slices.Delete(query.APIs, i, i+1)
				drivers = append(drivers, driver)
			}
		}
	}
	query.Libraries = slices.Compact(
		slices.Sorted(slices.Values(slices.AppendSeq(query.Libraries, maps.Keys(libraries)))),
	)
	machine, err := host.Describe(ctx, query)
	if err != nil {
		return nil, err
	}
	machine.Drivers = append(drivers, machine.Drivers...)
	return machine, ctx.Err()
}

// storeState comes before the report's own trials, which replace what is remembered.
func (s *settings) storeState(ctx context.Context, source Source, options []Option) storeState {
	var state storeState
	state.Dir, state.Size, state.Free = s.openStore().Usage()
	options = append(slices.Clone(options), Offline(), LogTo(slog.New(slog.DiscardHandler)))
	// Either is absent where nothing is stored.
	state.Versions, _ = Versions(ctx, source, options...)
	state.Choice, _ = Pick(ctx, source, options...)
	return state
}

func (b *reportBody) watcher() child.Watcher {
	var mu sync.Mutex
	return func(request any) func(string, any, error) {
		start := time.Now()
		return func(log string, answer any, err error) {
			run := childRun{
				Request: request,
				Answer:  answer,
				Seconds: time.Since(start).Round(time.Millisecond).Seconds(),
				Log:     lines(log),
			}
			if err != nil {
				run.Answer = nil
				run.Error = err.Error()
			}
			mu.Lock()
			defer mu.Unlock()
			b.Children = append(b.Children, run)
		}
	}
}

func attemptOf(h *rehearsal, err error) attempt {
	index := h.release.index
	a := attempt{
		Name:     index.Name,
		Version:  index.Version,
		GGML:     index.GGML.Version,
		Digest:   "sha256:" + h.release.digest,
		Failures: h.failed.records(),
	}
	if err != nil {
		a.Error = err.Error()
	}
	return a
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

func loaderVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/ggmlpack/ggmlpack" {
				return fmt.Sprintf("%s (%s)", module.Version, info.GoVersion)
			}
		}
	}
	return ""
}
