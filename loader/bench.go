package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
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
	run := func(timing Timing, t trial, err error) {
		var times [2]time.Duration
		if err == nil {
			times, err = benchJob.Run(ctx, rt.settings.trialLimit(), benchRequest{t, timing.Device}, t.Env...)
		}
		timing.Token = times[0]
		timing.Batch = times[1]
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
			run(timing, d.module.trial, nil)
			continue
		}
		for _, level := range rt.runnableLevels() {
			timing.Level = level.Level
			m := &module{}
			where, err := rt.release.place(ctx, rt.Choice().core, level)
			if err == nil {
				m, err = newModule(rt.core.paths, bundles.Bundle{Backend: matrix.CPU}, where, level)
			}
			run(timing, cmp.Or(m, &module{}).trial, err)
		}
	}
	return ctx.Err()
}

func (rt *Runtime) runnableLevels() []bundles.Part {
	cpu := &host.Description{CPUFeatures: host.CPUFeatures()}
	levels := slices.DeleteFunc(rt.release.index.PartsOf(rt.Choice().base), func(part bundles.Part) bool {
		return part.Kind != bundles.KindLevel || rt.settings.level != "" && part.Level != rt.settings.level ||
			slices.ContainsFunc(
				part.Requires,
				func(r bundles.Requirement) bool { return r.Type == bundles.RequireCPUFeatures && check(r, cpu) != nil },
			)
	})
	slices.SortStableFunc(levels, func(a, b bundles.Part) int { return cmp.Compare(b.Rank, a.Rank) })
	return levels
}

type benchRequest struct {
	Trial  trial
	Device string
}

var benchJob = child.Define("bench", func(request benchRequest) (times [2]time.Duration, err error) {
	runtime.LockOSThread()
	_, devices, err := request.Trial.start()
	if err != nil {
		return times, err
	}
	i := slices.IndexFunc(devices, func(d ggml.Device) bool { return d.Name() == request.Device })
	if i < 0 {
		return times, fmt.Errorf("%s is gone", request.Device)
	}
	for j, batch := range []int{1, 32} {
		times[j], err = medianTime(devices[i], ggml.Product{Type: ggml.Q40, Rows: 4096, Depth: 4096, Batch: batch})
		if err != nil && !errors.Is(err, ggml.ErrUnsupported) {
			return times, err
		}
	}
	return times, nil
})

func medianTime(device ggml.Device, p ggml.Product) (time.Duration, error) {
	graph, err := device.Prepare(p, min(runtime.GOMAXPROCS(0), 16))
	if err != nil {
		return 0, err
	}
	defer graph.Close()
	// The first run compiles kernels and touches memory.
	if err := graph.Compute(); err != nil {
		return 0, err
	}
	var times []time.Duration
	for begun := time.Now(); time.Since(begun) < 300*time.Millisecond || len(times) < 3 && time.Since(begun) < 2*time.Second; {
		start := time.Now()
		if err := graph.Compute(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}
