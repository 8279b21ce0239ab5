package fetch

import (
	"context"
	"os"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/store/installdir"
)

// Install lays the bundles out in dir, and returns the folder's index. Of the preferences, Level and WithoutRuntime apply.
func (r *Release) Install(
	ctx context.Context,
	dir string,
	chosen []bundles.Bundle,
	want choose.Preferences,
) (*bundles.Index, error) {
	if source, ok := r.Source.(folder); ok && installdir.Same(dir, source.dir) {
		return nil, fault.Inputf("cannot install %s in itself; install in a folder of its own", source.dir)
	}
	isWantedLevel := func(part bundles.Part) bool { return want.Level == "" || part.Level == want.Level }
	for _, bundle := range chosen {
		if !slices.ContainsFunc(r.Index.PartsOf(bundle), isWantedLevel) {
			return nil, fault.Inputf("bundle %s has no level %s; name one that it has, or leave the level out",
				bundle, want.Level)
		}
	}
	layout, err := unpack.NewLayout(r.Index, chosen, func(part bundles.Part) bool {
		switch {
		case part.Kind == bundles.KindLevel:
			return isWantedLevel(part)
		case part.Kind.IsVendors():
			return !want.WithoutRuntime
		}
		return part.Kind.IsKnown()
	})
	if err != nil {
		return nil, err
	}
	r.Expect(layout.Parts...)
	return layout.Index, installdir.Write(ctx, r.Store, dir, layout.Index, func(staging string) error {
		for _, part := range layout.Parts {
			if err := r.installPart(ctx, layout, part, staging); err != nil {
				return err
			}
		}
		return nil
	})
}

// installPart takes what must be downloaded through the store, so that the next install, even of another ggml,
// fetches only the parts that are new. The files are copied from there, as the user may change them.
func (r *Release) installPart(ctx context.Context, layout *unpack.Layout, part bundles.Part, dir string) error {
	if IsLocal(r.Source) {
		return r.extract(ctx, ctx, layout, part, dir)
	}
	stored, err := r.Place(ctx, part)
	if err != nil {
		return err
	}
	from := &installedFolder{folder: folder{files: os.DirFS(stored.Dir), dir: stored.Dir}}
	return from.copyPart(ctx, layout, part, dir)
}
