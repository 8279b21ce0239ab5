package nuget

import (
	"cmp"
	"context"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// Push sends the packages to the feed whose v3 service index is at address, each after those it depends on.
// What the feed already has is not sent, and nothing is if it has one of them with other content.
func Push(ctx context.Context, rel *publish.Release, address string, metadata Metadata) ([]publish.Artifact, error) {
	delivery, err := Prepare(ctx, rel, address, metadata)
	if err != nil {
		return nil, err
	}
	return publish.Deliver(ctx, delivery)
}

// Prepare makes the packages and all the checks of [Push], and sends nothing.
func Prepare(ctx context.Context, rel *publish.Release, address string, metadata Metadata) (publish.Delivery, error) {
	s, err := newServer(address, ui.New(rel.Log))
	if err != nil {
		return nil, err
	}
	w, err := newWriter(ctx, rel, metadata)
	if err != nil {
		return nil, err
	}
	if err := s.discover(ctx); err != nil {
		return nil, err
	}
	if rel.HasLimits(publish.NuGetGallery, s.isGallery) {
		if err := w.fitGallery(); err != nil {
			return nil, err
		}
	}
	destination := feed.Feed{Client: s.client, Protocol: s, Noun: "packages"}
	return destination.Prepare(ctx, rel, func(dir string) ([]pkgfile.Package, error) {
		packages, err := w.writeAll(ctx, dir)
		return largestFirst(packages), err
	})
}

// largestFirst moves to the front the packages that need no other, by size, so that a feed whose limit is lower than
// was thought says so before anything is published.
func largestFirst(packages []pkgfile.Package) []pkgfile.Package {
	weight := func(p pkgfile.Package) int64 {
		if len(p.Needs) > 0 {
			return 0
		}
		return p.Size
	}
	slices.SortStableFunc(packages, func(a, b pkgfile.Package) int { return cmp.Compare(weight(b), weight(a)) })
	return packages
}
