package wheel

import (
	"context"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// Push uploads the wheels to address, which is what twine takes as its repository's URL. The main wheels go last.
// What the index already has is not sent, and nothing is if it has one of them with other content.
// The login comes from address, or from TWINE_USERNAME and TWINE_PASSWORD.
func Push(ctx context.Context, rel *publish.Release, address string, metadata Metadata) ([]publish.Artifact, error) {
	delivery, err := Prepare(ctx, rel, address, metadata)
	if err != nil {
		return nil, err
	}
	return publish.Deliver(ctx, delivery)
}

// Prepare makes the wheels and all the checks of [Push], and sends nothing.
func Prepare(ctx context.Context, rel *publish.Release, address string, metadata Metadata) (publish.Delivery, error) {
	x, err := newIndex(address, ui.New(rel.Log))
	if err != nil {
		return nil, err
	}
	if x.plan, err = newPlan(ctx, rel, metadata); err != nil {
		return nil, err
	}
	destination := feed.Feed{Client: x.client, Protocol: x, Noun: "wheels"}
	return destination.Prepare(ctx, rel, func(dir string) ([]pkgfile.Package, error) { return x.plan.writeAll(ctx, dir) })
}
