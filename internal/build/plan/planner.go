package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Planner makes plans for one configuration on one machine.
type Planner struct {
	Config *config.Config
	Tools  *tools.Finder
	// Cache is the cache's folder. Parts, which lies in it, remembers the hashes of sources.
	Cache     string
	Parts     cache.Parts
	Launchers launch.Table
	// Say may be given the same line many times.
	Say func(format string, args ...any)
}

// Plan returns the jobs that build the selected cells from a source.
func (p Planner) Plan(ctx context.Context, selection *Selection, tree *source.Tree) (*Plan, error) {
	id, err := identify(p.Config, tree)
	if err != nil {
		return nil, err
	}
	planned := &Plan{Source: tree, Head: id.head}
	buildable := map[matrix.Platform][]matrix.Cell{}
	for _, cell := range selection.Cells {
		if err := p.obstacle(ctx, cell, tree); err != nil {
			planned.Skipped = addSkip(planned.Skipped, cell, err.Error(), selection.Outright[cell])
		} else {
			buildable[cell.Platform] = append(buildable[cell.Platform], cell)
		}
	}
	maker := jobMaker{
		planner: p,
		setup:   cmake.Setup{Config: p.Config, Source: tree, Cache: p.Cache, Launchers: p.Launchers},
		history: id.history,
		forHost: selection.forHost,
	}
	for _, platform := range matrix.Platforms() {
		if len(buildable[platform]) == 0 {
			continue
		}
		jobs, err := maker.platformJobs(ctx, buildable[platform])
		if err != nil {
			return nil, err
		}
		planned.Jobs = append(planned.Jobs, jobs...)
	}
	if slices.ContainsFunc(planned.Jobs, func(job *Job) bool { return job.Kind() == KindChooser }) {
		planned.Go, err = p.Tools.Go(ctx)
		if err != nil {
			return nil, err
		}
	}
	return planned, nil
}

// addSkip records a cell that will not be built. Cells of one backend that share a reason share a row.
func addSkip(skips []Skip, cell matrix.Cell, reason string, outright bool) []Skip {
	name := string(cell.Platform) + "/" + string(cell.Backend)
	i := slices.IndexFunc(skips, func(skip Skip) bool { return skip.Name == name && skip.Reason == reason })
	if i < 0 {
		i = len(skips)
		skips = append(skips, Skip{Name: name, Reason: reason})
	}
	skips[i].Levels = append(skips[i].Levels, cell.Level)
	if outright {
		skips[i].Outright = true
	}
	return skips
}

// Contents is what decides whether a cell exists in a version of ggml.
type Contents interface {
	Levels() []string
	HasBackend(family string) bool
}

// lockedContents answers for a locked version of ggml without fetching it.
type lockedContents struct{ source.Locked }

func (c lockedContents) Levels() []string { return c.Locked.Levels }

// LockedContents describes the locked ggml that a version or range names.
func LockedContents(version string) (Contents, error) {
	locked, err := source.Describe(version)
	return lockedContents{locked}, err
}

// obstacle says why a cell cannot be built here, or nil if it can.
func (p Planner) obstacle(ctx context.Context, cell matrix.Cell, ggml Contents) error {
	if reason, excluded := p.Config.Excluded(cell); excluded {
		return errors.New("excluded: " + reason)
	}
	if !ggml.HasBackend(cell.Backend.Family()) {
		return fmt.Errorf("this ggml has no %s backend", cell.Backend.Family())
	}
	if _, err := p.Tools.For(ctx, cell.Platform, cell.Backend); err != nil {
		return err
	}
	// The level's compiler may not be the module's.
	found, err := p.Tools.For(ctx, cell.Platform, matrix.CPU)
	if err != nil {
		return err
	}
	if cell.Platform != matrix.WinArm64 && !slices.Contains(ggml.Levels(), cell.Level) {
		return fmt.Errorf("this ggml has no level %s", cell.Level)
	}
	return found.Compiler.Lacks(cell.Level)
}

// CellState tells whether a cell can be built on this machine.
type CellState struct {
	matrix.Cell
	Buildable bool   `json:"buildable"`
	Reason    string `json:"reason,omitempty"`
	// Cost is that of the level for cpu, and otherwise that of the module, which all levels share.
	Cost time.Duration `json:"-"`
}

// Survey tells of each cell whether it can be built.
func (p Planner) Survey(ctx context.Context, cells []matrix.Cell, ggml Contents) []CellState {
	states := make([]CellState, len(cells))
	for i, cell := range cells {
		states[i] = CellState{Cell: cell, Buildable: true, Cost: Cost(p.Config, cell)}
		if err := p.obstacle(ctx, cell, ggml); err != nil {
			states[i].Buildable = false
			states[i].Reason = err.Error()
		}
	}
	return states
}
