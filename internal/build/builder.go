// Package build turns cells into parts and adds them to a release. [Builder.Run] lists the stages.
// Each is a package below this one, or a type here that follows the parts through a run.
package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/importer"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/launchers"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/build/shards"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Builder offers the builder's operations for one configuration. It is for one goroutine.
type Builder struct {
	config   *config.Config
	progress *ui.Progress
	// say prints each line only once.
	say      func(format string, args ...any)
	cacheDir string
	parts    cache.Parts
	tools    *tools.Finder
	planner  plan.Planner
	packer   packer.Packer
}

// New returns a Builder for a configuration, into which the command line's choices have been put.
func New(cfg *config.Config, progress *ui.Progress) (*Builder, error) {
	return newBuilder(cfg, progress, tools.ThisMachine(), launchers.All())
}

func newBuilder(cfg *config.Config, progress *ui.Progress, on tools.Machine, table launch.Table) (*Builder, error) {
	root, err := fsutil.CacheRoot()
	if err != nil {
		return nil, err
	}
	say := sayOnce(progress)
	finder, err := tools.NewFinder(cfg, on, root, say)
	if err != nil {
		return nil, err
	}
	parts := cache.Parts{Dir: filepath.Join(root, "parts")}
	return &Builder{
		config:   cfg,
		progress: progress,
		say:      say,
		cacheDir: root,
		parts:    parts,
		tools:    finder,
		planner:  plan.Planner{Config: cfg, Tools: finder, Cache: root, Parts: parts, Launchers: table, Say: say},
		packer:   packer.Packer{Config: cfg, Parts: parts, Progress: progress, Signers: new(packer.Signers)},
	}, nil
}

func sayOnce(progress *ui.Progress) func(format string, args ...any) {
	var said sync.Map
	return func(format string, args ...any) {
		line := fmt.Sprintf(format, args...)
		if _, before := said.LoadOrStore(line, true); !before {
			progress.Printf("%s", line)
		}
	}
}

// Importer returns an importer that shares the builder's configuration and cache.
func (b *Builder) Importer() importer.Importer {
	return importer.Importer{Packer: b.packer, Lock: b.tools.Lock(), Cache: b.cacheDir, Say: b.say}
}

// Matrix lists the selected cells. It needs no network unless the source is a URL.
func (b *Builder) Matrix(ctx context.Context, selectors []string) ([]plan.CellState, error) {
	selection, err := b.planner.Select(ctx, selectors)
	if err != nil {
		return nil, err
	}
	var ggml plan.Contents
	if b.config.Source != "" {
		ggml, err = b.getSource(ctx)
	} else {
		ggml, err = plan.LockedContents(b.config.GGML)
	}
	if err != nil {
		return nil, err
	}
	return b.planner.Survey(ctx, selection.Cells, ggml), nil
}

// Doctor reports the tools that the selected cells need. It installs nothing.
func (b *Builder) Doctor(ctx context.Context, selectors []string) ([]tools.State, error) {
	selection, err := b.planner.Select(ctx, selectors)
	if err != nil {
		return nil, err
	}
	return b.tools.Doctor(ctx, selection.Cells, selection.Outright), nil
}

// Shards spreads the selected cells over count machines, or over as many as shorten the build if count is 0.
// limit is the most CPU time for one machine, or 0 for the usual.
func (b *Builder) Shards(
	ctx context.Context,
	selectors []string,
	count int,
	limit time.Duration,
) ([]shards.Shard, error) {
	selection, err := b.planner.Select(ctx, selectors)
	if err != nil {
		return nil, err
	}
	request := shards.Request{
		Config:    b.config,
		Cells:     selection.Cells,
		Count:     count,
		Limit:     limit,
		System:    b.tools.System(),
		IsSet:     func(variable string) bool { return os.Getenv(variable) != "" },
		Launchers: b.planner.Launchers,
		Say:       b.say,
	}
	if len(b.config.Project.Targets()) > 0 {
		tree, err := b.getSource(ctx)
		if err != nil {
			return nil, err
		}
		request.ProjectCost = plan.ProjectCost(b.config, tree)
	}
	return shards.Split(request)
}

func (b *Builder) getSource(ctx context.Context) (*source.Tree, error) {
	return source.Get(ctx, source.Request{
		Source:   b.config.Source,
		Version:  b.config.GGML,
		Patches:  b.config.Patches,
		Include:  b.config.Include,
		Add:      b.config.Add,
		Cache:    b.cacheDir,
		Progress: b.progress,
	})
}
