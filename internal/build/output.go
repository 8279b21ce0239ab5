package build

import (
	"context"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// output is the release folder that a run fills, bundle by bundle.
type output struct {
	dir      string
	replace  bool
	head     bundles.Index
	parts    []*partState
	progress *ui.Progress
	// index is the folder's, as last seen.
	index *bundles.Index
	// waits is set when nothing may enter before the run ends.
	waits bool
}

// openOutput tells, before any work is done, whether the folder will take the plan's parts.
func openOutput(request Request, planned *plan.Plan, tasks []*task, progress *ui.Progress) (*output, error) {
	old, err := release.Writable(request.Out)
	if err != nil {
		return nil, err
	}
	if !request.Replace {
		if err := release.Accepts(request.Out, planned.Head.GGML, planned.Gives()); err != nil {
			return nil, err
		}
	}
	o := &output{
		dir:      request.Out,
		replace:  request.Replace,
		head:     planned.Head,
		parts:    partsOf(tasks),
		progress: progress,
		index:    &bundles.Index{},
	}
	if old == nil {
		return o, nil
	}
	o.index = old.Index
	// The folder must never hold parts of two releases.
	o.waits = !sameRelease(o.index, &o.head)
	if o.waits && len(withWork(tasks)) > 0 {
		progress.Printf("%s is of another source or version, so it stays as it is until the build ends", o.dir)
	}
	return o, nil
}

func sameRelease(a, b *bundles.Index) bool {
	return a.GGML == b.GGML && a.Project == b.Project && a.Name == b.Name && a.Version == b.Version
}

// admit writes what has passed of one platform, so that a run which is cut short leaves it behind.
func (o *output) admit(ctx context.Context, platform matrix.Platform) {
	if o.waits || ctx.Err() != nil || allJudged(o.parts) {
		return
	}
	parts := where(o.parts, func(part *partState) bool { return part.planned.Platform == platform })
	ready := releasable(parts)
	fresh := where(ready, func(part *partState) bool { return slices.ContainsFunc(part.staged.Parts, o.lacks) })
	if len(fresh) == 0 {
		return
	}
	// The modules in the folder were audited beside its own core. Another core comes only with all that rests on it.
	hasNewCore := fresh[0].task.core == nil
	hasPlatform := slices.ContainsFunc(o.index.Parts, func(old bundles.Part) bool { return old.Platform == platform })
	if hasNewCore && hasPlatform {
		if !allJudged(parts) {
			return
		}
		fresh = ready
	}
	updated, err := release.Add(ctx, o.dir, o.head, stagedOf(fresh))
	if err != nil {
		o.waits = true
		if ctx.Err() == nil {
			o.progress.Printf("warning: nothing more enters the release until the build ends: %v", err)
		}
		return
	}
	o.index = updated.Index
	var names []string
	for _, part := range fresh {
		if len(part.staged.Parts) > 0 {
			names = append(names, part.id())
		}
	}
	o.progress.Printf("added to %s: %s", o.dir, someOf(names))
}

func (o *output) lacks(part release.Staged) bool {
	return !slices.ContainsFunc(o.index.Parts, func(old bundles.Part) bool {
		return release.SameRole(old, part.Part) && old.Archive.SHA256 == part.Archive.SHA256
	})
}

// finish writes all that has passed in one step, so the release does not depend on the order in which its parts came.
func (o *output) finish(ctx context.Context, result *Result) error {
	staged := stagedOf(releasable(o.parts))
	if len(staged) == 0 {
		return nil
	}
	add := release.Add
	if o.replace {
		add = release.Replace
	}
	updated, err := add(ctx, o.dir, o.head, staged)
	if err != nil {
		return err
	}
	result.Release = updated.Dir
	for _, bundle := range updated.Index.Bundles {
		result.Bundles = append(result.Bundles, bundle.String())
	}
	return nil
}

// releasable returns the parts that passed the audit, less those of a platform that lacks a level or its project.
func releasable(parts []*partState) []*partState {
	hasLevel := map[matrix.Platform]bool{}
	lacksProject := map[matrix.Platform]bool{}
	for _, part := range parts {
		if part.planned.Kind == bundles.KindLevel && part.passed() {
			hasLevel[part.planned.Platform] = true
		}
		if part.planned.Kind == bundles.KindProject && !part.passed() {
			lacksProject[part.planned.Platform] = true
		}
	}
	return where(parts, func(part *partState) bool {
		return part.passed() && hasLevel[part.planned.Platform] && !lacksProject[part.planned.Platform]
	})
}
