package build

import (
	"context"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cache/sharing"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// caches finds compiled parts in this machine's cache and in the shared ones, and keeps new ones.
type caches struct {
	local cache.Parts
	// shared is nil unless the build takes from a registry.
	shared *sharing.Shared
	// files is what the proofs of cached parts are checked against.
	files *proof.View
	// verify makes every part a miss, and compares what is then compiled with what the cache holds.
	verify   bool
	progress *ui.Progress
	say      func(format string, args ...any)
}

// lookUpAll marks the parts that the local cache holds, or that a shared one gives it.
func (c caches) lookUpAll(ctx context.Context, tasks []*task) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, t := range tasks {
		c.lookUp(t)
	}
	if c.shared == nil || len(withWork(tasks)) == 0 {
		return nil
	}
	defer c.progress.Start("fetch parts from the shared cache").End()
	if err := c.shared.Connect(); err != nil {
		return err
	}
	for _, t := range tasks {
		for _, part := range t.pending() {
			// An entry whose proof does not hold here leads to another key.
			for tried := map[cache.Key]bool{}; !part.compiled() && !tried[part.key()]; {
				tried[part.key()] = true
				c.pull(ctx, part)
				c.lookUpPart(part)
			}
		}
	}
	return nil
}

func (c caches) lookUp(t *task) {
	for _, part := range t.pending() {
		c.lookUpPart(part)
	}
}

func (c caches) lookUpPart(part *partState) {
	if found := c.find(part); found.Entry != nil && !c.verify {
		part.output = found
		part.status = Cached
	}
}

func (c caches) pull(ctx context.Context, part *partState) {
	warn := func(err error) { c.say("warning: the shared cache's %s is not used: %v", part.id(), err) }
	if c.shared.Pull(ctx, part.id(), part.key(), warn) {
		// With its notices, a part needs none of the tools that built it.
		c.shared.Pull(ctx, "notices", packer.NoticesInputs(part.key()).Key(), warn)
	}
}

// findForcedImports finds the vendor libraries that a task's module must import, if that is still to be done.
// A cached module that was linked with others gets a key of its own, and is pending again.
func (c caches) findForcedImports(ctx context.Context, t *task) error {
	if !t.lacksForcedImports() {
		return nil
	}
	sdk := harvest.Runtime{Spec: t.job.Spec, Core: &t.core.output, Progress: c.progress}
	forced, err := sdk.ForcedImports(ctx, c.local)
	t.forcedImports = &forced
	if err != nil {
		return err
	}
	module := t.parts[0]
	var earlier harvest.Output
	if c.local.Get(module.key(), &earlier) != nil && earlier.ForcedImports != forced.Text {
		module.inputs["forced imports"] = forced.Text
		module.output = harvest.Output{}
		module.status = ""
	}
	return nil
}

// checkCached finds the forced imports of the cached modules whose core is at hand, and looks up those that change.
func (c caches) checkCached(ctx context.Context, tasks []*task) error {
	stale := false
	for _, t := range tasks {
		module := t.parts[0]
		if module.status != Cached || module.failed() || !t.lacksForcedImports() {
			continue
		}
		fail(t.parts, c.findForcedImports(ctx, t))
		if len(t.pending()) > 0 {
			stale = true
		}
	}
	if !stale {
		return ctx.Err()
	}
	return c.lookUpAll(ctx, tasks)
}

// keep puts a part that has just been made into the local cache.
func (c caches) keep(ctx context.Context, tree harvest.Tree, part *partState) error {
	targets := part.planned.Targets
	if c.verify {
		if earlier := c.find(part).Entry; earlier != nil {
			if err := tree.Compare(ctx, targets, earlier); err != nil {
				return err
			}
		}
	}
	var made harvest.Output
	entry, err := c.local.Put(part.key(), func(dir string) (any, error) {
		var err error
		made, err = tree.Copy(ctx, dir, targets)
		if err != nil {
			return nil, err
		}
		return made, writeProof(dir, part.task.workdir.Proof())
	})
	if err != nil {
		return err
	}
	made.Entry = entry
	part.output = made
	part.status = Built
	return nil
}
