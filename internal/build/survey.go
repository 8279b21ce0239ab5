package build

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// CellState tells whether a cell can be built on this machine.
type CellState struct {
	matrix.Cell
	Buildable bool   `json:"buildable"`
	Reason    string `json:"reason,omitempty"`
	// Cost is that of the level for cpu, and otherwise that of the module, which all levels share.
	Cost time.Duration `json:"-"`
}

// lockedSource answers for a locked version of ggml without fetching it.
type lockedSource struct{ locked source.Locked }

func (s lockedSource) Levels() []string { return s.locked.Levels }

func (s lockedSource) HasBackend(family string) bool {
	return slices.Contains(s.locked.Backends, family)
}

// Matrix lists the selected cells. It needs no network unless the source is a URL.
func (b *Builder) Matrix(ctx context.Context, selectors []string) ([]CellState, error) {
	s, err := b.selectCells(ctx, selectors)
	if err != nil {
		return nil, err
	}
	var tree knownSource
	if b.config.Source != "" {
		tree, err = b.getSource(ctx)
	} else {
		var locked source.Locked
		locked, err = source.Describe(b.config.GGML)
		tree = lockedSource{locked}
	}
	if err != nil {
		return nil, err
	}
	states := make([]CellState, len(s.cells))
	for i, cell := range s.cells {
		states[i] = CellState{Cell: cell, Buildable: true, Cost: b.cost(cell)}
		if err := b.obstacle(ctx, cell, tree); err != nil {
			states[i].Buildable = false
			states[i].Reason = err.Error()
		}
	}
	return states, nil
}

// ToolState is one line of the doctor's report.
type ToolState struct {
	Tool string `json:"tool"`
	// State is "found", "installed", "installable" or "missing".
	State string `json:"state"`
	// Detail gives versions and a place, or how to get what is missing.
	Detail string `json:"detail"`
	// For lists platform/backend pairs.
	For []string `json:"for,omitempty"`
	// Blocking is set when what is missing stops a cell that was named outright.
	Blocking bool `json:"blocking,omitempty"`
}

// Doctor reports the tools that the selected cells need. It installs nothing.
func (b *Builder) Doctor(ctx context.Context, selectors []string) ([]ToolState, error) {
	s, err := b.selectCells(ctx, selectors)
	if err != nil {
		return nil, err
	}
	var report []ToolState
	if client, err := toolchains.Client(); err == nil {
		report = append(report, ToolState{Tool: "package client", State: "found", Detail: client})
	} else if !b.system {
		report = append(report, ToolState{Tool: "package client", State: "missing", Detail: err.Error()})
	}
	for _, cell := range s.cells {
		pair := string(cell.Platform) + "/" + string(cell.Backend)
		for _, state := range b.toolStates(ctx, cell) {
			i := slices.IndexFunc(
				report,
				func(other ToolState) bool { return other.Tool == state.Tool && other.Detail == state.Detail },
			)
			if i < 0 {
				i = len(report)
				report = append(report, state)
			}
			if !slices.Contains(report[i].For, pair) {
				report[i].For = append(report[i].For, pair)
			}
			report[i].Blocking = report[i].Blocking || state.State == "missing" && s.outright[cell]
		}
	}
	return report, nil
}

func (b *Builder) toolStates(ctx context.Context, cell matrix.Cell) []ToolState {
	found, err := b.toolsFor(ctx, cell.Platform, cell.Backend)
	if err != nil {
		return []ToolState{{Tool: "tools for " + string(cell.Backend), State: "missing", Detail: err.Error()}}
	}
	var states []ToolState
	for _, set := range found.Sets() {
		state := ToolState{Tool: set.Name, State: "installable", Detail: describe(set.Components())}
		if set.Installed() {
			state.State = "installed"
		}
		states = append(states, state)
	}
	if !found.Compiler.Locked() {
		states = append(states,
			ToolState{Tool: found.Compiler.CXX[0], State: "found", Detail: describe(found.Compiler.Components)})
	}
	if len(found.SDK.Found) > 0 {
		states = append(states, ToolState{Tool: found.Needs.SDK.Name, State: "found", Detail: found.SDK.Dirs[0]})
	}
	return states
}

func describe(components []bundles.Component) string {
	names := make([]string, len(components))
	for i, component := range components {
		names[i] = component.Name + " " + component.Version
	}
	return strings.Join(names, ", ")
}
