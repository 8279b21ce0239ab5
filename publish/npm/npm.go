// Package npm writes a release as npm packages, and uploads them to a registry. Only the layout for node-llama-cpp
// needs npm itself, to fetch that binding's addon.
package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// Metadata names and describes the packages. Every field has a default.
type Metadata struct {
	// Name is the NAME in `npm install NAME`, with or without a scope. It defaults to the release's name.
	Name        string
	Authors     string
	Description string
	// Repository is the URL of the product's source.
	Repository string
	// Public makes new packages with a scope public. Otherwise the registry decides, and npm's own keeps them private.
	Public bool
	// NodeLlamaCpp is a version of node-llama-cpp. It adds the packages that take the place of that version's binaries.
	NodeLlamaCpp string
}

// Pack writes the packages into dir, as the files that `npm pack` would give.
func Pack(ctx context.Context, rel *publish.Release, dir string, metadata Metadata) ([]publish.Artifact, error) {
	p, err := newPlan(ctx, rel, metadata)
	if err != nil {
		return nil, err
	}
	local := pkgfile.LocalFeed{
		Dir: dir,
		// A version has one spelling in npm, so only the same name collides.
		Collides: func(pkgfile.Package, string) bool { return false },
		MadeByUs: madeByUs,
	}
	return local.Fill(ctx, func(scratch string) ([]pkgfile.Package, error) { return p.writeAll(ctx, scratch) })
}

// Push uploads the packages to address, which is what npm takes as its registry. The main package goes last.
// What the registry already has is not sent, and nothing is if it has one of them with other content.
// The login comes from address, NPM_TOKEN, NODE_AUTH_TOKEN, or the .npmrc that `npm login` wrote.
func Push(ctx context.Context, rel *publish.Release, address string, metadata Metadata) ([]publish.Artifact, error) {
	delivery, err := Prepare(ctx, rel, address, metadata)
	if err != nil {
		return nil, err
	}
	return publish.Deliver(ctx, delivery)
}

// Prepare makes the packages and all the checks of [Push], and sends nothing.
func Prepare(ctx context.Context, rel *publish.Release, address string, metadata Metadata) (publish.Delivery, error) {
	r, err := newRegistry(address, ui.New(rel.Log))
	if err != nil {
		return nil, err
	}
	if r.plan, err = newPlan(ctx, rel, metadata); err != nil {
		return nil, err
	}
	destination := feed.Feed{Client: r.client, Protocol: r, Noun: "packages"}
	return destination.Prepare(ctx, rel, func(dir string) ([]pkgfile.Package, error) { return r.plan.writeAll(ctx, dir) })
}

func newPlan(ctx context.Context, rel *publish.Release, metadata Metadata) (_ *plan, err error) {
	p := &plan{Metadata: metadata, rel: rel}
	if p.Name, err = normalName(cmp.Or(p.Name, rel.Index.Name)); err != nil {
		return nil, err
	}
	if p.version, err = normalVersion(rel.Index.Version); err != nil {
		return nil, err
	}
	if err := rel.Check(ctx); err != nil {
		return nil, err
	}
	return p, p.fill(ctx)
}

func madeByUs(path string) bool {
	var found manifest
	walker := unpack.Walker{Formats: unpack.Light, Visit: func(entry unpack.Entry, content io.Reader) error {
		if entry.Name != top+manifestFile {
			return nil
		}
		data, err := limits.Index.ReadAll(content)
		return cmp.Or(err, json.Unmarshal(data, &found))
	}}
	return walker.Path(path) == nil && found.GGMLPack.Format > 0
}
