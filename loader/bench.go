package loader

import (
	"context"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Timing is how long one device, or one CPU level, takes to multiply 4096×4096 q4_0 weights by floats.
type Timing struct {
	Device      string         `json:"device"`
	Description string         `json:"description"`
	Backend     matrix.Backend `json:"backend"`
	Level       string         `json:"level,omitempty"`
	// Token and Batch are the median times for one column and for 32. Zero means that the device declines the work.
	Token time.Duration `json:"token_ns"`
	Batch time.Duration `json:"batch_ns"`
	Error string        `json:"error,omitempty"`
}

// Bench times the same work on each device and on each of the release's levels that this CPU runs, one after another and
// each in a child process. It calls timed as each result comes in.
func (rt *Runtime) Bench(ctx context.Context, timed func(Timing)) error {
	if err := child.Ready(); err != nil {
		return err
	}
	measure := func(timing Timing, m *process.Module, err error) {
		if err == nil {
			timing.Token, timing.Batch, err = rt.selection.Run.Prover.Time(ctx, m, timing.Device)
		}
		if err != nil {
			timing.Error = err.Error()
		}
		if ctx.Err() == nil {
			timed(timing)
		}
	}
	for _, d := range rt.Devices() {
		timing := Timing{Device: d.Name, Description: d.Description, Backend: d.Backend}
		if d.Type != TypeCPU {
			measure(timing, d.module, nil)
			continue
		}
		for _, level := range rt.runnableLevels() {
			timing.Level = level.Level
			m, err := rt.levelModule(ctx, level)
			measure(timing, m, err)
		}
	}
	return ctx.Err()
}

func (rt *Runtime) runnableLevels() []bundles.Part {
	run := rt.selection.Run
	levels := choose.Levels(run.Release.Index.PartsOf(run.Result.CPU.Bundle))
	return base.Filter(levels, func(level bundles.Part) bool {
		wanted := run.Policy.Level == "" || level.Level == run.Policy.Level
		return wanted && choose.CPURuns(host.CPUFeatures(), level)
	})
}

func (rt *Runtime) levelModule(ctx context.Context, level bundles.Part) (*process.Module, error) {
	run := rt.selection.Run
	where, err := run.Release.Place(ctx, run.Result.CPU.Core, level)
	if err != nil {
		return nil, err
	}
	return run.ModuleOf(run.Result.CPU.Bundle, where, level)
}
