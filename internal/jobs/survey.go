package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/build/shards"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Survey tells what can be built here, and builds nothing.
type Survey struct {
	Project   Project
	Selectors []string
}

// Cells is the result of [Survey.Cells].
type Cells struct {
	Cells []plan.CellState `json:"cells"`
}

// Cells lists each cell, and whether it can be built here or why not.
func (j Survey) Cells(ctx context.Context, progress *ui.Progress) (*Cells, error) {
	builder, err := j.Project.builder(progress)
	if err != nil {
		return nil, err
	}
	cells, err := builder.Matrix(ctx, j.Selectors)
	if err != nil {
		return nil, err
	}
	return &Cells{cells}, nil
}

// Shards splits the cells among count machines, or among as many as shorten the build if count is 0.
func (j Survey) Shards(ctx context.Context, progress *ui.Progress, count, minutes int) ([]shards.Shard, error) {
	builder, err := j.Project.builder(progress)
	if err != nil {
		return nil, err
	}
	return builder.Shards(ctx, j.Selectors, count, time.Duration(minutes)*time.Minute)
}

// Tools is the result of [Survey.Tools].
type Tools struct {
	Tools []tools.State `json:"tools"`
}

// Tools lists the tools found and missing. It fails if one stops a cell that was named outright.
func (j Survey) Tools(ctx context.Context, progress *ui.Progress) (*Tools, error) {
	builder, err := j.Project.builder(progress)
	if err != nil {
		return nil, err
	}
	found, err := builder.Doctor(ctx, j.Selectors)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(found, func(tool tools.State) bool { return tool.Blocking }) {
		err = ErrFindings
	}
	return &Tools{found}, err
}
