package jobs

import (
	"context"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// DefaultUnused is how long the store keeps what is not loaded.
const DefaultUnused = 30 * 24 * time.Hour

// Prune trims the build cache to MaxSize, and drops from the loader's store what was not loaded within Unused.
type Prune struct {
	MaxSize string
	Unused  time.Duration
	// Abandoned also drops the last versions of the releases that were not opened within Unused.
	Abandoned bool
	DryRun    bool
}

// Pruned tells what was freed, or would be.
type Pruned struct {
	cache.Pruned
	DryRun bool `json:"-"`
}

// Run does the job.
func (j Prune) Run(ctx context.Context, _ *ui.Progress) (*Pruned, error) {
	if j.Unused < 0 {
		return nil, fault.Inputf("--unused is %s; give a time such as 720h, or 0 for all that is not loaded now", j.Unused)
	}
	result, err := cache.Prune(ctx, j.MaxSize, j.DryRun)
	if err != nil {
		return nil, err
	}
	freed, err := store.At("").Prune(ctx, store.Pruning{Unused: j.Unused, Abandoned: j.Abandoned, DryRun: j.DryRun})
	if err != nil {
		return nil, err
	}
	result.Freed += freed
	return &Pruned{result, j.DryRun}, nil
}
