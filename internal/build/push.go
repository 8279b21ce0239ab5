package build

import (
	"context"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cache/sharing"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
)

// pusher shares the results of a run through a registry.
type pusher struct {
	remote  *sharing.Remote
	local   cache.Parts
	records inputRecords
}

// push shares the parts that passed the audit, and the objects of every part that the registry lacks.
func (p pusher) push(ctx context.Context, tasks []*task) error {
	const unshared = "the release is written, but %s did not reach the shared cache; run the build again: %w"
	for _, t := range tasks {
		lacking := where(t.parts, func(part *partState) bool { return part.failed() || !p.remote.Has(ctx, part.key()) })
		// Objects go first, so that a part in the registry shows that its own have arrived.
		if len(lacking) > 0 {
			if err := objects.Push(ctx, objectRecords(t.job.Spec), p.local, p.remote); err != nil {
				return fmt.Errorf(unshared, "the objects of "+t.job.Spec.Name, err)
			}
		}
		for _, part := range t.parts {
			if part.failed() {
				continue
			}
			if err := p.pushPart(ctx, part, slices.Contains(lacking, part)); err != nil {
				return fmt.Errorf(unshared, part.id(), err)
			}
		}
	}
	return nil
}

func (p pusher) pushPart(ctx context.Context, part *partState, lacking bool) error {
	if entry := part.staged.Notices; entry != nil {
		if err := p.remote.Push(ctx, packer.NoticesInputs(part.key()).Key(), entry); err != nil {
			return err
		}
	}
	if !lacking {
		return nil
	}
	p.records.share(ctx, part, p.remote)
	return p.remote.Push(ctx, part.key(), part.output.Entry)
}

// objectRecords returns what the steps of a tree and of its generator have left for a shared cache.
func objectRecords(spec *cmake.Spec) []objects.Record {
	if spec == nil {
		return nil
	}
	return slices.Concat(objectRecords(spec.Generator), objects.Records(string(spec.Folder)))
}
