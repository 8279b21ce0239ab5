package loader

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// open loads what has been rehearsed.
func open(ctx context.Context, h *rehearsal) (*Runtime, error) {
	rt := &Runtime{release: h.release, settings: h.settings}
	if err := rt.load(ctx, h); err != nil {
		return nil, err
	}
	if h.afterLoad != nil {
		h.afterLoad()
	}
	if !isLocal(h.release.source) {
		loadedVersions.Store(h.release.source.String(), h.release.digest)
	}
	rt.choice.Release = h.version
	rt.choice.Held = h.held
	return rt, nil
}

func (rt *Runtime) load(ctx context.Context, h *rehearsal) (err error) {
	if rt.core, err = loadCore(h.choice.core, h.where, h.choice.GGML, rt.settings.logger); err != nil {
		return err
	}
	rt.dir = h.where.dir
	rt.settings.heldCore = h.choice.core.ID
	if rt.devices, err = rt.loadPlans(ctx, h); err != nil {
		return err
	}
	choice := h.choice
	where := h.where
	if err := rt.settings.checkGPU(rt.devices, choice); err != nil {
		return err
	}
	// The CPU comes last in ggml's registry, as it does with ggml's own loader.
	rt.settings.enter(PhaseLoad, string(matrix.CPU))
	cpu, err := newModule(rt.core.paths, choice.base, where, choice.level)
	if err == nil {
		cpu, err = rt.core.load(cpu, rt.settings.logger)
	}
	if err != nil {
		return fmt.Errorf("cannot load CPU level %s: %w", choice.Level, err)
	}
	// A project's library may look for backends as soon as it is opened.
	if rt.project, err = openProject(where, choice.project); err != nil {
		return err
	}
	rt.devices = append(rt.devices, cpu.devices(nil)...)
	rt.settings.rank(rt.devices)
	if len(rt.devices) == 0 {
		return fmt.Errorf("CPU level %s registers no device; tell the release's publisher", choice.Level)
	}
	rt.devices[0].Default = true
	for i := range choice.Parts {
		choice.Parts[i].Stored = true
	}
	choice.Download = 0
	rt.choice = *choice
	logRejections(ctx, rt.settings.logger, choice)
	return nil
}

func (s *settings) checkGPU(devices []Device, choice *Choice) error {
	if s.requireGPU &&
		!slices.ContainsFunc(devices, func(d Device) bool { return d.Type == host.Discrete || d.Type == host.Integrated }) {
		return &UnusableError{"a GPU is required, and the backends that were loaded have none", choice.Rejected}
	}
	return nil
}

// logRejections warns of each GPU that is there and goes unused, or is reached by a lesser route.
func logRejections(ctx context.Context, logger *slog.Logger, choice *Choice) {
	for _, notice := range choice.Notices {
		logger.Warn("a fault of a driver is worked around", "cause", notice)
	}
	rejections := slices.Clone(choice.Rejected)
	for _, card := range choice.Cards {
		for _, r := range card.Rejected {
			if slices.Contains(choice.Chosen, r.Backend) {
				rejections = append(rejections, r)
			}
		}
	}
	expected := []Reason{
		ReasonNotRequested,
		ReasonOutranked,
		ReasonNoDriver,
		ReasonNoDevice,
		ReasonSoftwareDevice,
		ReasonOtherVariant,
	}
	for _, r := range rejections {
		level := slog.LevelWarn
		if slices.Contains(expected, r.Reason) {
			level = slog.LevelDebug
		}
		logger.Log(ctx, level, "backend not used", "backend", r.Backend, "reason", r.Reason, "cause", r.Message)
	}
}

// loadPlans loads the backends of a settled rehearsal. If one fails after all, the rehearsal settles on others.
func (rt *Runtime) loadPlans(ctx context.Context, h *rehearsal) ([]Device, error) {
	for {
		devices, news := rt.loadAll(h.choice.plans, h.modules)
		if len(news) == 0 {
			return devices, nil
		}
		maps.Copy(h.failed, news)
		h.wholeOrNot = false
		if err := h.settle(ctx); err != nil {
			return nil, err
		}
	}
}

func (rt *Runtime) loadAll(plans []*candidate, modules []*module) ([]Device, failures) {
	setVisibility(modules...)
	var devices []Device
	for i, m := range modules {
		rt.settings.enter(PhaseLoad, string(m.backend))
		held, err := rt.core.load(m, rt.settings.logger)
		var why *refusal
		if err != nil {
			why = loadRefusal(m.trial.Module, err)
		} else if m.backend != matrix.RPC && len(held.registry.Devices()) == 0 {
			why = refuse(ReasonNoDevice, "%s found a device when it was tried, and finds none now", m.trial.Module.Path)
		}
		if why != nil {
			rt.release.store.Answers().Forget(m.proofKey)
			return nil, failures{{plans[i].bundle.String(), wholeBundle}: why}
		}
		devices = append(devices, held.devices(plans[i])...)
	}
	return devices, nil
}
