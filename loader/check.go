package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/host"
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

const statusFailed = "failed"

var allTypes = []ggml.Type{ggml.F32, ggml.F16, ggml.Q80, ggml.Q40, ggml.Q4K}

// Check computes float and quantised products, for one token and for a batch, on every device. The CPU's are compared
// with a reference computed in Go and the others with the CPU's. If any is wrong, the error comes with all the results.
func (rt *Runtime) Check(ctx context.Context) ([]Result, error) {
	devices := rt.Devices()
	cpu := devices[slices.IndexFunc(devices, func(d Device) bool { return d.Type == TypeCPU })]
	results := compare(cpu.handle, nil, allTypes)
	for _, device := range devices {
		switch device.Type {
		case TypeCPU:
		case TypeRemote:
			results = append(results, compare(device.handle, &cpu.handle, allTypes)...)
		default:
			// A kernel that crashes is a finding, so it must not end the caller.
			t := device.module.trial
			request := checkRequest{t, cpu.module.trial.Module, device.Name, allTypes}
			if device.Type == host.Software {
				// It takes seconds to compile each kernel.
				request.Types = []ggml.Type{ggml.F32, ggml.Q40}
			}
			found, err := checkJob.Run(ctx, 3*rt.settings.trialLimit(), request, t.Env...)
			if err != nil {
				found = []Result{
					{Device: device.Name, Product: "all", Against: "cpu", Status: statusFailed, Message: err.Error()},
				}
			}
			results = append(results, found...)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	var wrong []string
	for _, result := range results {
		if result.Status == statusFailed && !slices.Contains(wrong, result.Device) {
			wrong = append(wrong, result.Device)
		}
	}
	if len(wrong) > 0 {
		return results, fmt.Errorf("%s does not compute correctly; update its driver, or choose another backend with %s",
			join(wrong), backendVariable)
	}
	return results, nil
}

type checkRequest struct {
	Trial  trial
	CPU    ggml.Module
	Device string
	Types  []ggml.Type
}

var checkJob = child.Define("check", func(request checkRequest) ([]Result, error) {
	api, devices, err := request.Trial.start()
	if err != nil {
		return nil, err
	}
	cpu, err := api.Load(request.CPU)
	if err != nil {
		return nil, err
	}
	for _, device := range devices {
		if device.Name() == request.Device {
			return compare(device, &cpu.Devices()[0], request.Types), nil
		}
	}
	return nil, fmt.Errorf("%s is gone", request.Device)
})

// compare checks a device against cpu, or against Go's arithmetic if that is nil.
func compare(device ggml.Device, cpu *ggml.Device, types []ggml.Type) []Result {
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
				result.Status = statusFailed
				result.Message = err.Error()
			default:
				result.Deviation = ggml.Deviation(got, want)
				if result.Deviation > result.Tolerance {
					result.Status = statusFailed
					result.Message = "the result is wrong"
				}
			}
			results = append(results, result)
		}
	}
	return results
}
