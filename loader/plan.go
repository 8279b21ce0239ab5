package loader

import (
	"context"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/load/start"
	"github.com/ggmlpack/ggmlpack/internal/load/steer"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
)

// PlanFormat is the version of a plan's JSON form. Keys may be added to it without a new version.
const PlanFormat = steer.PlanFormat

// Plan tells a program in any language how to load a choice: open Core, set Variables, and then load Modules, each in order.
type Plan struct {
	Format int `json:"format"`
	Choice
	// Core holds the paths of libggml and of all that it needs, dependencies first.
	Core      []string   `json:"core"`
	Variables []Variable `json:"variables"`
	// Modules ends with the CPU level.
	Modules []Module `json:"modules"`
	// Devices are those that the trials found, best first. Nothing has loaded them, so only their fields may be used.
	Devices []Device `json:"devices"`
	// Locks are files. While a process has a shared lock on them, the store keeps what the plan names.
	Locks []string `json:"locks,omitempty"`
}

// Variable must be set, where C's getenv sees it, before any module is opened.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Module is one Backend's files: the Libraries to open first, and the Path for ggml_backend_load.
type Module = steer.Module

// Prepare does all that [Open] does short of loading: it chooses, fetches and tries, and returns what is left to do.
// The plan is for a program that goes by ggml's device list, so it leaves out what [Runtime.Command] does. A backend that
// an installed folder lists and does not hold counts as not in the release.
func Prepare(ctx context.Context, source Source, options ...Option) (*Plan, error) {
	o, err := configureHere(options)
	if err != nil {
		return nil, err
	}
	selection, err := start.ForPlan(ctx, source, o)
	if err != nil {
		return nil, err
	}
	selection.Commit(ctx)
	run := selection.Run
	cpu, err := run.CPUModule()
	if err != nil {
		return nil, err
	}
	// The CPU may not have been tried, and ggml's name for it never varies.
	cpu.Devices = []ggml.Properties{{Name: "CPU", Description: run.Result.Level, Type: ggml.TypeCPU}}
	plan := &Plan{
		Format:    PlanFormat,
		Choice:    selection.Choice(),
		Core:      run.CorePaths(),
		Variables: []Variable{},
		Locks:     run.Release.Holds(),
	}
	for i, m := range run.Modules {
		plan.add(m, run.Result.Backends[i])
	}
	plan.add(cpu, nil)
	if err := checkGPU(plan.Devices, run.Policy, plan.Rejected); err != nil {
		return nil, err
	}
	rank(plan.Devices, run.Policy)
	plan.Devices[0].Default = true
	run.LogRejections(ctx)
	return plan, nil
}

func (p *Plan) add(m *process.Module, chosen *choose.Candidate) {
	p.Modules = append(p.Modules, steer.ModuleOf(m))
	p.Devices = append(p.Devices, describe(m, m.Devices, make([]ggml.Device, len(m.Devices)), chosen)...)
	for _, entry := range m.Spec.Env {
		name, value, _ := strings.Cut(entry, "=")
		if !slices.ContainsFunc(p.Variables, func(v Variable) bool { return v.Name == name }) {
			p.Variables = append(p.Variables, Variable{name, value})
		}
	}
}
