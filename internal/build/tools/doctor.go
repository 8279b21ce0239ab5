package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// State is one line of the doctor's report.
type State struct {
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

// Doctor reports the tools that the cells need. It installs nothing.
func (f *Finder) Doctor(ctx context.Context, cells []matrix.Cell, outright map[matrix.Cell]bool) []State {
	var report []State
	if client, err := toolchains.Client(); err == nil {
		report = append(report, State{Tool: "package client", State: "found", Detail: client})
	} else if !f.system {
		report = append(report, State{Tool: "package client", State: "missing", Detail: err.Error()})
	}
	for _, cell := range cells {
		pair := string(cell.Platform) + "/" + string(cell.Backend)
		for _, state := range f.states(ctx, cell) {
			same := func(other State) bool { return other.Tool == state.Tool && other.Detail == state.Detail }
			i := slices.IndexFunc(report, same)
			if i < 0 {
				i = len(report)
				report = append(report, state)
			}
			if !slices.Contains(report[i].For, pair) {
				report[i].For = append(report[i].For, pair)
			}
			if state.State == "missing" && outright[cell] {
				report[i].Blocking = true
			}
		}
	}
	return report
}

func (f *Finder) states(ctx context.Context, cell matrix.Cell) []State {
	found, err := f.For(ctx, cell.Platform, cell.Backend)
	if err != nil {
		return []State{{Tool: "tools for " + string(cell.Backend), State: "missing", Detail: err.Error()}}
	}
	var states []State
	for _, set := range found.Sets() {
		state := State{Tool: set.Name, State: "installable", Detail: describe(set.Components())}
		if set.Installed() {
			state.State = "installed"
		}
		states = append(states, state)
	}
	if compiler := found.Compiler; !compiler.Locked() {
		states = append(states, State{Tool: compiler.CXX[0], State: "found", Detail: describe(compiler.Components)})
	}
	if len(found.SDK.Found) > 0 {
		states = append(states, State{Tool: found.Needs.SDK.Name, State: "found", Detail: found.SDK.Dirs[0]})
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
