package choose

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Result is a choice with what the later stages need to fetch and load it.
type Result struct {
	Choice
	CPU CPU
	// Backends are those that are chosen beside the CPU's, best first.
	Backends []*Candidate
}

func newResult(index *bundles.Index, platform matrix.Platform) *Result {
	return &Result{Choice: Choice{
		Platform: platform,
		GGML:     index.GGML,
		Project:  index.Project,
		Chosen:   []matrix.Backend{},
		Rejected: []Rejection{},
		Cards:    []Card{},
		Parts:    []Part{},
	}}
}

// DrivenGPUs lists the cards that the chosen backends drive.
func (r *Result) DrivenGPUs() []*GPU {
	var gpus []*GPU
	for _, backend := range r.Backends {
		for _, gpu := range backend.GPUs {
			if !slices.Contains(gpus, gpu) {
				gpus = append(gpus, gpu)
			}
		}
	}
	return gpus
}

// record fills in the choice from the chosen CPU bundle and backends.
func (c *selection) record(result *Result) {
	result.Level = result.CPU.Level.Level
	parts := result.CPU.Parts()
	for _, backend := range result.Backends {
		result.Chosen = append(result.Chosen, backend.Backend())
		parts = append(parts, backend.Parts...)
		result.Notices = append(result.Notices, backend.notices...)
		for _, part := range backend.Later {
			result.Later = append(result.Later, Part{ID: part.ID, Size: part.Archive.Size})
		}
		if backend.Driver.Notice != "" {
			result.Notices = append(result.Notices, backend.Driver.Notice)
		}
	}
	if notice := emulationNotice(c.host); notice != "" {
		result.Notices = append(result.Notices, notice)
	}
	result.Chosen = append(result.Chosen, matrix.CPU)
	for _, part := range parts {
		result.Parts = append(result.Parts, Part{ID: part.ID, Size: part.Archive.Size})
		result.Download += part.Archive.Size
	}
	for _, gpu := range c.gpus {
		result.Cards = append(result.Cards, gpu.Card)
	}
	offered := []matrix.Backend{matrix.CPU}
	for _, next := range c.candidates {
		offered = append(offered, next.Backend())
		if !next.chosen {
			result.Rejected = append(result.Rejected, next.refused.Of(next.Bundle))
		}
	}
	for _, name := range c.policy.Only {
		if !CoversAny(name, offered) {
			why := Refuse(ReasonNotInRelease, "the release has no such bundle for %s, only %s",
				c.host.Platform, base.Join(offered))
			result.Rejected = append(result.Rejected, why.Of(bundles.Bundle{Backend: name}))
		}
	}
}

// checkDemands turns what the caller insisted on, and did not get, into an error.
func (c *selection) checkDemands(result *Result) error {
	lacking := base.Filter(c.policy.Only, func(name matrix.Backend) bool { return !CoversAny(name, result.Chosen) })
	if len(lacking) > 0 {
		reasons := base.Filter(result.Rejected, func(r Rejection) bool { return Lists(lacking, r.Backend) })
		return Unusable(base.Join(lacking)+" was asked for and cannot be used:", reasons...)
	}
	hasRoute := func(gpu *GPU) bool { return gpu.Type != host.Software && len(gpu.Routes) > 0 }
	switch {
	case !c.policy.RequireGPU, slices.ContainsFunc(c.gpus, hasRoute), slices.ContainsFunc(result.Backends, c.mayFindGPU):
		return nil
	case len(result.Rejected) == 0:
		platform := string(c.host.Platform)
		return Unusable("a GPU is required, and the release has no backend for " + platform + " that reaches a real one")
	}
	return Unusable("a GPU is required, and none can be used:", result.Rejected...)
}

// mayFindGPU holds for a backend whose driver cannot be asked. Whether it has a GPU shows when it is loaded.
func (c *selection) mayFindGPU(next *Candidate) bool {
	if next.Driver.API != "" {
		return false
	}
	return next.Traits.Priority > 0 || next.Traits.Driver != "" && c.policy.Names(next.Backend())
}
