// Package build turns cells into parts: it plans, reuses the cache, drives ggml's CMake files, audits and adds to a release.
package build

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/companion"
	"github.com/ggmlpack/ggmlpack/internal/build/importer"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Builder knows what can be built on this machine, and builds it. It is for one goroutine.
type Builder struct {
	config   *config.Config
	progress *ui.Progress
	machine  machine
	lock     *toolchains.Lock
	// system is set when the machine's own tools were asked for.
	system bool
	cache  string
	parts  cache.Parts
	packer packer.Packer

	// compilers are the platforms' usual ones, and ownCompilers the machine's.
	compilers, ownCompilers map[matrix.Platform]foundCompiler
	said                    sync.Map
	// golang is found when a plan first needs it.
	golang *companion.Go
}

// New returns a Builder for a configuration, into which the command line's choices have been put.
func New(cfg *config.Config, progress *ui.Progress) (*Builder, error) {
	toolchain := strings.ToLower(cmp.Or(cfg.Toolchain, "locked"))
	if toolchain != "locked" && toolchain != "system" {
		return nil, fault.Inputf("unknown toolchain %q; use \"locked\" or \"system\"", cfg.Toolchain)
	}
	root, err := fsutil.CacheRoot()
	if err != nil {
		return nil, err
	}
	lock, err := toolchains.LoadLock(LockPath(cfg))
	if err != nil {
		return nil, err
	}
	machine := thisMachine()
	lock.Machine = machine.platform
	parts := cache.Parts{Dir: filepath.Join(root, "parts")}
	return &Builder{
		config: cfg, progress: progress, machine: machine, lock: lock, system: toolchain == "system",
		cache: root, parts: parts, packer: packer.Packer{Config: cfg, Parts: parts, Progress: progress},
		compilers: map[matrix.Platform]foundCompiler{}, ownCompilers: map[matrix.Platform]foundCompiler{},
	}, nil
}

// Importer returns an importer that shares the builder's configuration and cache.
func (b *Builder) Importer() importer.Importer {
	return importer.Importer{Packer: b.packer, Lock: b.lock, Cache: b.cache, Say: b.sayOnce}
}

// LockPath returns where a project's own lock file lies: beside its configuration.
func LockPath(cfg *config.Config) string {
	return filepath.Join(filepath.Dir(cfg.Path), toolchains.LockFile)
}

func (b *Builder) getSource(ctx context.Context) (*source.Tree, error) {
	return source.Get(ctx, source.Request{
		Source:   b.config.Source,
		Version:  b.config.GGML,
		Patches:  b.config.Patches,
		Include:  b.config.Include,
		Add:      b.config.Add,
		Cache:    b.cache,
		Progress: b.progress,
	})
}

func (b *Builder) sayOnce(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if _, said := b.said.LoadOrStore(line, true); !said {
		b.progress.Printf("%s", line)
	}
}
