package loader

import (
	"context"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
)

// Result is one matrix Product on one Device, with its Deviation from a reference and its Status: "ok", "failed", or
// "unsupported" where ggml would leave the product to the CPU.
type Result = trial.Result

// Check computes float and quantised products, for one token and for a batch, on every device. The CPU's are compared
// with a reference computed in Go and the others with the CPU's. If any is wrong, the error comes with all the results.
func (rt *Runtime) Check(ctx context.Context) ([]Result, error) {
	cpu := rt.cpu()
	prover := rt.selection.Run.Prover
	results := trial.Compare(cpu.handle, nil, trial.AllTypes)
	for _, d := range rt.Devices() {
		switch d.Type {
		case TypeCPU:
		case TypeRemote:
			results = append(results, trial.Compare(d.handle, &cpu.handle, trial.AllTypes)...)
		case host.Software:
			// It takes seconds to compile each kernel.
			results = append(results, prover.Check(ctx, d.module, cpu.module, d.Name, []ggml.Type{ggml.F32, ggml.Q40})...)
		default:
			results = append(results, prover.Check(ctx, d.module, cpu.module, d.Name, trial.AllTypes)...)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	var wrong []string
	for _, result := range results {
		if result.Status == trial.StatusFailed && !slices.Contains(wrong, result.Device) {
			wrong = append(wrong, result.Device)
		}
	}
	if len(wrong) > 0 {
		return results, fmt.Errorf("%s does not compute correctly; update its driver, or choose another backend with %s",
			base.Join(wrong), choose.BackendVariable)
	}
	return results, nil
}
