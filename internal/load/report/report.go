// Package report writes the file for a support request, and replays it on another machine.
package report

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
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/start"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
)

// Make returns a report. What goes wrong in the start that it describes is in the report, and no error.
func Make(ctx context.Context, source fetch.Source, o start.Options) ([]byte, error) {
	b := &body{
		Format:  format,
		Time:    time.Now().UTC().Truncate(time.Second),
		Loader:  loaderVersion(),
		Source:  source.String(),
		Options: o.Trial.Policy.Preferences,
	}
	ctx = child.Watch(ctx, b.watcher())
	b.Store = describeStore(ctx, source, o)

	var log strings.Builder
	toReport := slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})
	o.Reader.Events.Logger = slog.New(slog.NewMultiHandler(o.Reader.Events.Logger.Handler(), toReport))
	selection, err := start.ForReport(ctx, source, o)
	if err != nil {
		b.Error = err.Error()
	} else {
		b.Choice = new(selection.Choice())
	}
	var asked []*host.Description
	for _, tried := range selection.Tried {
		asked = append(asked, tried.Run.Host)
		b.Attempts = append(b.Attempts, attemptOf(tried))
	}
	machine, err := describeFully(ctx, o.Trial.Timeout, asked)
	if err != nil {
		return nil, err
	}
	b.Log = lines(log.String())
	data, err := json.MarshalIndent(file{machine, b}, "", "  ")
	return append(redact.JSON(data, redact.ForSharing(source.String())), '\n'), err
}

// describeFully adds the drivers that the trials had no need of, so that the report answers for any release.
func describeFully(ctx context.Context, timeout time.Duration, asked []*host.Description) (*host.Description, error) {
	query := host.Everything()
	query.Timeout = timeout
	var drivers []host.Driver
	for _, h := range asked {
		query.Libraries = slices.AppendSeq(query.Libraries, maps.Keys(h.Libraries))
		for _, driver := range h.Drivers {
			if i := slices.Index(query.APIs, driver.API); i >= 0 {
				query.APIs = slices.Delete(query.APIs, i, i+1)
				drivers = append(drivers, driver)
			}
		}
	}
	slices.Sort(query.Libraries)
	query.Libraries = slices.Compact(query.Libraries)
	machine, err := host.Describe(ctx, query)
	if err != nil {
		return nil, err
	}
	machine.Drivers = append(drivers, machine.Drivers...)
	return machine, ctx.Err()
}

func describeStore(ctx context.Context, source fetch.Source, o start.Options) storeState {
	var state storeState
	state.Dir, state.Size, state.Free = o.Reader.Store().Usage()
	o.Offline = true
	o.Reader.Events.Logger = slog.New(slog.DiscardHandler)
	// Either is absent where nothing is stored.
	state.Versions, _ = start.List(ctx, source, o)
	state.Choice, _ = start.Pick(ctx, source, o)
	return state
}

func attemptOf(tried start.Tried) attempt {
	release := tried.Run.Release
	a := attempt{
		Name:     release.Index.Name,
		Version:  release.Index.Version,
		GGML:     release.Index.GGML.Version,
		Digest:   "sha256:" + release.Digest,
		Failures: tried.Run.Failed.Records(),
	}
	if tried.Err != nil {
		a.Error = tried.Err.Error()
	}
	return a
}

func (b *body) watcher() child.Watcher {
	var mu sync.Mutex
	return func(request any) func(string, any, error) {
		begun := time.Now()
		return func(log string, answer any, err error) {
			run := childRun{
				Request: request,
				Answer:  answer,
				Seconds: time.Since(begun).Round(time.Millisecond).Seconds(),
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
