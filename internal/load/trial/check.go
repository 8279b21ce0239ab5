package trial

import (
	"context"
	"errors"
	"fmt"

	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
)

// Result is one matrix product on one device, compared with a reference.
type Result struct {
	Device  string `json:"device"`
	Product string `json:"product"`
	// Against is "reference", which is computed in Go, or "cpu".
	Against string `json:"against"`
	// Deviation is the mean squared error, relative to the mean square of what was expected.
	Deviation float64 `json:"deviation"`
	Tolerance float64 `json:"tolerance"`
	// Status is "ok", "failed", or "unsupported" where ggml would leave the product to the CPU.
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
}

// StatusFailed is the status of a wrong result.
const StatusFailed = "failed"

// AllTypes are the types of weights that a check uses.
var AllTypes = []ggml.Type{ggml.F32, ggml.F16, ggml.Q80, ggml.Q40, ggml.Q4K}

// Check compares one of a module's devices with the CPU. It does so in a child process, as a kernel that crashes is a
// finding and must not end the caller.
func (p *Prover) Check(ctx context.Context, m, cpu *process.Module, device string, types []ggml.Type) []Result {
	request := checkRequest{m.Spec, cpu.Spec.Module, device, types}
	results, err := checkJob.RunUntil(ctx, p.deadlineFor(m, 3), request, m.Spec.Env...)
	if err != nil {
		return []Result{{Device: device, Product: "all", Against: "cpu", Status: StatusFailed, Message: err.Error()}}
	}
	return results
}

type checkRequest struct {
	Spec   process.Spec
	CPU    ggml.Module
	Device string
	Types  []ggml.Type
}

var checkJob = child.Define("check", func(request checkRequest) ([]Result, error) {
	api, devices, err := request.Spec.Start()
	if err != nil {
		return nil, err
	}
	cpu, err := api.Load(request.CPU)
	if err != nil {
		return nil, err
	}
	for _, device := range devices {
		if device.Name() == request.Device {
			return Compare(device, &cpu.Devices()[0], request.Types), nil
		}
	}
	return nil, fmt.Errorf("%s is gone", request.Device)
})

// Compare checks a device against cpu, or against Go's arithmetic if that is nil.
func Compare(device ggml.Device, cpu *ggml.Device, types []ggml.Type) []Result {
	var results []Result
	for _, kind := range types {
		for _, batch := range []int{1, 32} {
			p := ggml.Product{Type: kind, Rows: 64, Depth: 256, Batch: batch}
			result := Result{
				Device:    device.Name(),
				Product:   p.String(),
				Against:   "reference",
				Tolerance: p.ReferenceTolerance(),
				Status:    "ok",
			}
			want := p.Reference()
			got, err := device.Multiply(p)
			if cpu != nil {
				result.Against = "cpu"
				result.Tolerance = ggml.Tolerance
				if err == nil {
					want, err = cpu.Multiply(p)
				}
			}
			switch {
			case errors.Is(err, ggml.ErrUnsupported):
				result.Status = "unsupported"
			case err != nil:
				result.Status = StatusFailed
				result.Message = err.Error()
			default:
				result.Deviation = ggml.Deviation(got, want)
				if result.Deviation > result.Tolerance {
					result.Status = StatusFailed
					result.Message = "the result is wrong"
				}
			}
			results = append(results, result)
		}
	}
	return results
}
