package loader

import (
	"cmp"
	"context"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/store/installdir"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Install lays out in dir what [Open] would load, with headers and link libraries. The folder is flat, so that ggml's own
// discovery finds exactly the chosen level and backends, and [Open] loads it in place. It returns the folder's index.
// Each backend is tried first, unless the choice is [ForHost] or [WithoutRuntime], or the program has not called [Init].
func Install(ctx context.Context, source Source, dir string, options ...Option) (*bundles.Index, error) {
	s, err := configure(options)
	if err != nil {
		return nil, err
	}
	r, err := readRelease(ctx, source, s)
	if err != nil {
		return nil, err
	}
	choice, err := r.pick(ctx, s)
	if err != nil {
		return nil, err
	}
	if s.host == nil && !s.withoutRuntime && child.Ready() == nil &&
		slices.ContainsFunc(choice.plans, func(plan *candidate) bool { return !s.heldBack(plan) }) {
		s.forStock = true
		tried, err := r.rehearse(ctx, caution{wholeOrNot: true, forLater: true})
		if err != nil {
			return nil, err
		}
		choice = tried.choice
	}
	logRejections(ctx, s.logger, choice)
	chosen := []bundles.Bundle{choice.base}
	for _, plan := range choice.plans {
		if !s.heldBack(plan) {
			chosen = append(chosen, plan.bundle)
		}
	}
	s.level = choice.Level
	return r.install(ctx, dir, chosen, s)
}

// InstallAll is [Install] for an installer: it asks no host, and keeps all of a platform's levels and backends, or those
// that [Only] and [Level] name. Backends whose file names collide, such as cuda12 and cuda13, get a folder each.
// With a [Variant] such as "linked-haswell", it installs that one linked bundle.
func InstallAll(
	ctx context.Context,
	source Source,
	dir string,
	platform matrix.Platform,
	options ...Option,
) (*bundles.Index, error) {
	s := apply(options)
	r, err := readRelease(ctx, source, s)
	if err != nil {
		return nil, err
	}
	if err := checkPins(r.index, s); err != nil {
		return nil, err
	}
	if (bundles.Bundle{Variant: s.variant}).IsLinked() {
		return r.installLinked(ctx, dir, platform, s)
	}
	var chosen []bundles.Bundle
	var offered []string
	for _, bundle := range loadable(r.index).Bundles {
		offered = append(offered, bundle.String())
		if bundle.Platform == platform && position(s.without, bundle.Backend) < 0 &&
			(len(s.only) == 0 || bundle.Backend == matrix.CPU || position(s.only, bundle.Backend) >= 0) {
			chosen = append(chosen, bundle)
		}
	}
	for _, name := range append([]matrix.Backend{matrix.CPU}, s.only...) {
		if !slices.ContainsFunc(chosen, func(b bundles.Bundle) bool { return covers(name, b.Backend) }) {
			return nil, fault.Inputf("the release has no bundle %s/%s; it has %s",
				platform, name, cmp.Or(join(offered), "none"))
		}
	}
	if len(s.only) > 0 {
		chosen = withNeededCores(chosen, s.variant)
	}
	return r.install(ctx, dir, chosen, s)
}

func (r *release) installLinked(
	ctx context.Context,
	dir string,
	platform matrix.Platform,
	s *settings,
) (*bundles.Index, error) {
	want := bundles.Bundle{Platform: platform, Backend: matrix.CPU, Variant: s.variant}
	if len(s.only) > 0 {
		want.Backend = s.only[0]
	}
	i := slices.IndexFunc(r.index.Bundles, func(b bundles.Bundle) bool { return b.String() == want.String() })
	if i < 0 || len(s.only) > 1 {
		return nil, fault.Inputf(
			"the release has no bundle %s; a linked bundle has one level and one backend, and is built with `linked: true`",
			want,
		)
	}
	return r.install(ctx, dir, r.index.Bundles[i:i+1], s)
}

func (r *release) install(
	ctx context.Context,
	dir string,
	chosen []bundles.Bundle,
	s *settings,
) (*bundles.Index, error) {
	if source, ok := r.source.(folder); ok && installdir.Same(dir, source.dir) {
		return nil, fault.Inputf("cannot install %s in itself; install in a folder of its own", source.dir)
	}
	for _, bundle := range chosen {
		if s.level != "" &&
			!slices.ContainsFunc(r.index.PartsOf(bundle), func(p bundles.Part) bool { return p.Level == s.level }) {
			return nil, fault.Inputf("bundle %s has no level %s; name one that it has, or leave the level out",
				bundle, s.level)
		}
	}
	layout, err := unpack.NewLayout(r.index, chosen, func(part bundles.Part) bool {
		switch part.Kind {
		case bundles.KindLevel:
			return s.level == "" || part.Level == s.level
		case bundles.KindRuntime:
			return !s.withoutRuntime
		}
		return part.Kind == bundles.KindCore || part.Kind == bundles.KindBackend || part.Kind == bundles.KindProject ||
			part.Kind == bundles.KindDev
	})
	if err != nil {
		return nil, err
	}
	return layout.Index, installdir.Write(ctx, r.store, dir, layout.Index, func(staging string) error {
		for _, part := range layout.Parts {
			if err := r.installPart(ctx, layout, part, staging); err != nil {
				return err
			}
		}
		return nil
	})
}
