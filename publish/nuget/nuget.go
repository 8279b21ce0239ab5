// Package nuget writes a release as NuGet packages, and pushes them to a feed. It needs no .NET.
package nuget

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

const defaultLimit = 250e6

// Metadata names and describes the packages. Every field has a default.
type Metadata struct {
	// Prefix is the X in X.Backend.Cpu. It defaults to the release's name, capitalised.
	Prefix      string
	Authors     string
	Description string
	// Repository is the URL of the product's git repository, to which some feeds tie a package.
	Repository string
	// LLamaSharp makes the packages of the release's linked bundles, in the folders where LLamaSharp looks.
	LLamaSharp bool
}

// Pack writes the packages into dir, which then serves as a local feed.
func Pack(ctx context.Context, rel *publish.Release, dir string, metadata Metadata) ([]publish.Artifact, error) {
	w, groups, err := prepare(ctx, rel, metadata)
	if err != nil {
		return nil, err
	}
	ids := map[string]string{}
	return pkgfile.Fill(ctx, dir, func(scratch string) (written []publish.Artifact, err error) {
		w.dir = scratch
		packages, err := w.writeAll(ctx, groups)
		for _, p := range packages {
			written = append(written, p.Artifact)
			ids[p.Name] = p.id
		}
		return written, err
	}, func(path string) bool { return madeByUs(path, ids[filepath.Base(path)]) })
}

// madeByUs knows a package by the items that its targets file lists.
func madeByUs(path, id string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer func() { _ = archive.Close() }()
	targets, _ := fs.ReadFile(archive, "buildTransitive/"+id+".targets")
	return bytes.Contains(targets, []byte("Ggmlpack")) || bytes.Contains(targets, []byte("<ItemGroup></ItemGroup>"))
}

func prepare(ctx context.Context, rel *publish.Release, metadata Metadata) (*writer, []*group, error) {
	version, err := normalize(rel.Index.Version)
	if err != nil {
		return nil, nil, err
	}
	prefix := cmp.Or(metadata.Prefix, pascal(rel.Index.Name))
	if err := checkID(prefix); err != nil {
		return nil, nil, err
	}
	var groups []*group
	if metadata.LLamaSharp {
		groups, err = llamaSharpGroups(rel.Index, prefix, ui.New(rel.Log))
	} else {
		groups, err = groupsOf(rel.Index, prefix)
	}
	if err != nil {
		return nil, nil, err
	}
	return &writer{
			Metadata: metadata,
			rel:      rel,
			version:  version,
			limit:    cmp.Or(rel.MaxSize, defaultLimit),
		}, groups, rel.Check(
			ctx,
		)
}

// writeAll returns the packages with each after those it needs.
func (w *writer) writeAll(ctx context.Context, groups []*group) ([]built, error) {
	var packages []built
	for _, g := range groups {
		more, err := w.writeGroup(ctx, g)
		if errors.Is(err, errTooLarge) {
			return nil, fault.Mark(
				fmt.Errorf("%s cannot be split into packages of %s; raise --max-size", g.id, ui.Size(w.limit)),
				publish.ErrTooLarge,
			)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", g.id, err)
		}
		packages = append(packages, more...)
	}
	return packages, nil
}
