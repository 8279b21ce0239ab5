package build

import (
	"context"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// output is the release folder that a run fills, bundle by bundle.
type output struct {
	dir      string
	replace  bool
	progress *ui.Progress
	// index is the folder's, as last seen.
	index *bundles.Index
	// waits is set when nothing may enter before the run ends.
	waits bool
}

// openOutput tells, before any work is done, whether the folder will take the plan's parts.
func (b *Builder) openOutput(p *plan, request Request) (*output, error) {
	old, err := release.Writable(request.Out)
	if err == nil && !request.Replace {
		err = release.Accepts(request.Out, p.head.GGML, b.partsOf(p))
	}
	o := &output{dir: request.Out, replace: request.Replace, progress: b.progress, index: &bundles.Index{}}
	if old != nil && err == nil {
		// Half of one release and half of the next is neither.
		o.index = old.Index
		o.waits = o.index.GGML != p.head.GGML || o.index.Project != p.head.Project || o.index.Name != p.head.Name ||
			o.index.Version != p.head.Version
		if o.waits && len(withWork(p.jobs)) > 0 {
			b.progress.Printf("%s is of another source or version, so it stays as it is until the build ends", o.dir)
		}
	}
	return o, err
}

// admit writes what has passed of one platform, so that a run which is cut short leaves it behind.
func (o *output) admit(ctx context.Context, p *plan, platform matrix.Platform) {
	if o.waits || ctx.Err() != nil || allJudged(p.parts()) {
		return
	}
	parts := slices.DeleteFunc(p.parts(), func(pb *partBuild) bool { return pb.part.Platform != platform })
	ready := releasable(parts)
	fresh := slices.DeleteFunc(
		slices.Clone(ready),
		func(pb *partBuild) bool { return !slices.ContainsFunc(pb.staged, o.lacks) },
	)
	if len(fresh) == 0 {
		return
	}
	// The modules in the folder were audited beside its own core. Another core comes only with all that rests on it.
	if fresh[0] == parts[0] &&
		slices.ContainsFunc(o.index.Parts, func(old bundles.Part) bool { return old.Platform == platform }) {
		fresh = ready
		if !allJudged(parts) {
			return
		}
	}
	updated, err := release.Add(ctx, o.dir, p.head, stagedOf(fresh))
	if err != nil {
		o.waits = true
		if ctx.Err() == nil {
			o.progress.Printf("warning: nothing more enters the release until the build ends: %v", err)
		}
		return
	}
	o.index = updated.Index
	var names []string
	for _, pb := range fresh {
		if len(pb.staged) > 0 {
			names = append(names, pb.part.ID)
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
func (o *output) finish(ctx context.Context, p *plan, result *Result) error {
	staged := stagedOf(releasable(p.parts()))
	add := release.Add
	if len(staged) == 0 {
		return nil
	}
	if o.replace {
		add = release.Replace
	}
	updated, err := add(ctx, o.dir, p.head, staged)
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
func releasable(parts []*partBuild) []*partBuild {
	good := passed(parts)
	hasLevel := map[matrix.Platform]bool{}
	lacksProject := map[matrix.Platform]bool{}
	for _, pb := range parts {
		if pb.part.Kind == bundles.KindLevel && slices.Contains(good, pb) {
			hasLevel[pb.part.Platform] = true
		}
		if pb.part.Kind == bundles.KindProject && !slices.Contains(good, pb) {
			lacksProject[pb.part.Platform] = true
		}
	}
	return slices.DeleteFunc(
		good,
		func(pb *partBuild) bool { return !hasLevel[pb.part.Platform] || lacksProject[pb.part.Platform] },
	)
}

// partsOf lists, by ID, all that the plan will add to the release.
func (b *Builder) partsOf(p *plan) []bundles.Part {
	var parts []bundles.Part
	for _, pb := range p.parts() {
		parts = append(parts, pb.part)
		if pb.part.Kind == bundles.KindCore {
			parts = append(parts, newPartBuild(bundles.Part{Kind: bundles.KindDev, Platform: pb.part.Platform}).part)
		}
		if pb.part.Kind == bundles.KindProject {
			parts = append(parts, newPartBuild(projectDev(pb.part)).part)
		}
		if pb.part.Kind == bundles.KindLevel && b.links(pb.part.Platform) {
			linked, _ := linkedLevel(pb.part, nil)
			parts = append(parts, newPartBuild(linked).part)
		}
	}
	return parts
}
