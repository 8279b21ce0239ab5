package loader

import (
	"context"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// PlanFormat is the version of a plan's JSON form. Keys may be added to it without a new version.
const PlanFormat = 1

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
}

// Variable must be set, where C's getenv sees it, before any module is opened.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Module is one backend's files.
type Module struct {
	Backend matrix.Backend `json:"backend"`
	// Path is for ggml_backend_load.
	Path string `json:"path"`
	// Libraries are opened before it. One that does not open is passed over.
	Libraries []string `json:"libraries"`
	// SDK is set where the vendor's libraries have to come from the user's own search path.
	SDK bool `json:"sdk,omitempty"`
	// Devices is how many it had in its trial.
	Devices int `json:"devices"`
}

// Prepare does all that [Open] does short of loading: it chooses, fetches and tries, and returns what is left to do.
// The plan is for a program that goes by ggml's device list, so it leaves out what [Runtime.Command] does. A backend that
// an installed folder lists and does not hold counts as not in the release.
func Prepare(ctx context.Context, source Source, options ...Option) (*Plan, error) {
	s, err := configureHere(options)
	if err != nil {
		return nil, err
	}
	s.forStock = true
	var h *rehearsal
	switch {
	case isLocal(source):
		h, err = rehearseOffer(ctx, source, s)
	case s.download != nil:
		err = fault.Inputf("DownloadFrom adds to a release on this machine, and %s is not one; leave the option out",
			source)
	default:
		h, err = rehearseBest(ctx, source, s)
	}
	if err != nil {
		return nil, err
	}
	if h.afterLoad != nil {
		h.afterLoad()
	}
	return h.plan(ctx)
}

func (h *rehearsal) plan(ctx context.Context) (*Plan, error) {
	cpu, err := newModule(h.corePaths(), h.choice.base, h.where, h.choice.level)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Format: PlanFormat, Choice: *h.choice, Core: h.corePaths(), Variables: []Variable{}}
	// The CPU is not tried, and ggml's name for it never varies.
	cpu.proof = []ggml.Properties{{Name: "CPU", Description: h.choice.Level, Type: ggml.TypeCPU}}
	for i, m := range h.modules {
		plan.add(m, h.choice.plans[i])
	}
	plan.add(cpu, nil)
	if err := h.settings.checkGPU(plan.Devices, h.choice); err != nil {
		return nil, err
	}
	h.settings.rank(plan.Devices)
	plan.Devices[0].Default = true
	plan.Release = h.version
	plan.Held = h.held
	plan.Download = 0
	for i := range plan.Parts {
		plan.Parts[i].Stored = true
	}
	logRejections(ctx, h.settings.logger, h.choice)
	return plan, nil
}

func (m *module) planned() Module {
	files := m.trial.Module
	return Module{
		m.backend,
		files.Path,
		append([]string{}, files.Libraries...),
		files.SDK && len(files.Libraries) == 0,
		len(m.proof),
	}
}

func (p *Plan) add(m *module, chosen *candidate) {
	p.Modules = append(p.Modules, m.planned())
	p.Devices = append(p.Devices, m.describe(m.proof, make([]ggml.Device, len(m.proof)), chosen)...)
	for _, entry := range m.trial.Env {
		if name, value, _ := strings.Cut(
			entry,
			"=",
		); !slices.ContainsFunc(
			p.Variables,
			func(v Variable) bool { return v.Name == name },
		) {
			p.Variables = append(p.Variables, Variable{name, value})
		}
	}
}
