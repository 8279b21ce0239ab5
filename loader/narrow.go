package loader

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// partial is a source that holds only some of its index's bundles, as a backend's tag in a registry does.
// The index itself must stay whole, or its signature would not hold.
type partial interface {
	// HeldFile names the file that lists those bundles, one a line.
	HeldFile() string
}

// narrow drops the bundles that the source lacks. files is the source, or its copy for use offline.
func (r *release) narrow(ctx context.Context, files Source) error {
	source, ok := r.source.(partial)
	if !ok {
		return nil
	}
	list, err := files.ReadFile(ctx, source.HeldFile())
	if err != nil {
		return fmt.Errorf("cannot read the release at %s: %w", r.source, err)
	}
	names := strings.Split(string(list), "\n")
	held := slices.DeleteFunc(
		slices.Clone(r.index.Bundles),
		func(b bundles.Bundle) bool { return !slices.Contains(names, b.String()) },
	)
	r.index.Bundles = slices.DeleteFunc(r.index.Bundles, func(b bundles.Bundle) bool {
		return !slices.ContainsFunc(held, func(other bundles.Bundle) bool {
			// Every bundle has the CPU's parts for its own core in it.
			return other.String() == b.String() ||
				b.Backend == matrix.CPU && b.Platform == other.Platform && b.ABI.Equal(other.ABI)
		})
	})
	r.index.Parts = slices.DeleteFunc(r.index.Parts, func(p bundles.Part) bool {
		return !slices.ContainsFunc(r.index.Bundles, func(b bundles.Bundle) bool { return slices.Contains(b.Parts, p.ID) })
	})
	return nil
}
