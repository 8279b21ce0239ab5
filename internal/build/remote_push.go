package build

import (
	"context"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
)

// transfers is how many steps' results travel at once.
const transfers = 8

// push shares the parts that passed the audit, and the objects of every part that the registry lacks.
func (b *Builder) push(ctx context.Context, p *plan, shared *cache.Remote) error {
	defer b.progress.Start("share the parts and their objects").End()
	const unshared = "the release is written, but %s did not reach the shared cache; run the build again: %w"
	for _, j := range p.jobs {
		lacking := slices.DeleteFunc(
			slices.Clone(j.parts),
			func(pb *partBuild) bool { return pb.err == nil && shared.Has(ctx, pb.inputs.Key()) },
		)
		// Objects go first, so that a part in the registry shows that its own have arrived.
		if len(lacking) > 0 {
			if err := b.pushRecords(ctx, j.Records(), shared); err != nil {
				return fmt.Errorf(unshared, "the objects of "+j.Name, err)
			}
		}
		for _, pb := range j.parts {
			if pb.err != nil {
				continue
			}
			if err := b.pushPart(ctx, pb, slices.Contains(lacking, pb), shared); err != nil {
				return fmt.Errorf(unshared, pb.part.ID, err)
			}
		}
	}
	return nil
}

func (b *Builder) pushPart(ctx context.Context, pb *partBuild, lacking bool, shared *cache.Remote) error {
	if pb.notices != nil {
		if err := shared.Push(ctx, pb.noticesKey().Key(), pb.notices); err != nil {
			return err
		}
	}
	if !lacking {
		return nil
	}
	if inputs, err := os.ReadFile(b.lastInputsPath(pb)); err == nil {
		// Only --explain reads this, and some registries refuse to move a tag.
		_ = shared.Write(ctx, lastInputsTag(pb), inputs, true)
	}
	return shared.Push(ctx, pb.inputs.Key(), pb.output.Entry)
}

func (b *Builder) pushRecords(ctx context.Context, records []objects.Record, shared *cache.Remote) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for _, record := range records {
		group.Go(func() error { return b.pushRecord(ctx, record, shared) })
	}
	return group.Wait()
}

func (b *Builder) pushRecord(ctx context.Context, record objects.Record, shared *cache.Remote) error {
	names, keys := record.Contents()
	for _, key := range keys {
		if entry := b.parts.Get(key, new(any)); entry != nil {
			if err := shared.Push(ctx, key, entry); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		data, err := os.ReadFile(record.Path(name))
		if err != nil {
			// Another build is at work in the tree.
			continue
		}
		// One entry lists the results of a command for each state of its headers. A step that ran has added to that list.
		// A registry that refuses to move a tag keeps the older one.
		if err := shared.Write(ctx, objectTag+name, data, record.Ran()); err != nil && !shared.HasTag(ctx, objectTag+name) {
			return err
		}
	}
	record.MarkShared()
	return nil
}
