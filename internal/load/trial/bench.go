package trial

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
)

// Time returns, from a child process, the median times of a product on one of a module's devices: for one column and
// for 32. Zero means that the device declines the work.
func (p *Prover) Time(ctx context.Context, m *process.Module, device string) (token, batch time.Duration, err error) {
	times, err := benchJob.RunUntil(ctx, p.deadlineFor(m, 1), benchRequest{m.Spec, device}, m.Spec.Env...)
	return times[0], times[1], err
}

type benchRequest struct {
	Spec   process.Spec
	Device string
}

var benchJob = child.Define("bench", func(request benchRequest) (times [2]time.Duration, err error) {
	runtime.LockOSThread()
	_, devices, err := request.Spec.Start()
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
	begun := time.Now()
	for time.Since(begun) < 300*time.Millisecond || len(times) < 3 && time.Since(begun) < 2*time.Second {
		start := time.Now()
		if err := graph.Compute(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}
