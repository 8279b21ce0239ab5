package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// Merge joins the releases in the given folders, and any that is in out already, into out.
// It changes nothing unless all come from one source and agree on every part that they share.
func Merge(ctx context.Context, out string, dirs ...string) (*bundles.Index, error) {
	if len(dirs) == 0 {
		return nil, fault.Inputf("name at least one release to merge into %s", out)
	}
	if _, err := release.Open(out); !errors.Is(err, fs.ErrNotExist) {
		dirs = append([]string{out}, dirs...)
	}
	var releases []*release.Release
	var source bundles.Source
	var project bundles.Project
	for _, dir := range dirs {
		next, err := release.Open(dir)
		if err != nil {
			return nil, err
		}
		for _, earlier := range releases {
			if err := compatible(earlier, next); err != nil {
				return nil, fault.Mark(err, ErrConflict)
			}
		}
		releases = append(releases, next)
		project = cmp.Or(project, next.Index.Project)
		ggml := next.Index.GGML
		source = bundles.Source{
			Version: ggml.Version,
			Commit:  cmp.Or(source.Commit, ggml.Commit),
			SHA256:  cmp.Or(source.SHA256, ggml.SHA256),
		}
	}
	staged, err := distinctParts(releases)
	if err != nil {
		return nil, err
	}
	head := bundles.Index{
		Name:    releases[0].Index.Name,
		Version: releases[0].Index.Version,
		GGML:    source,
		Project: project,
	}
	merged, err := release.Add(ctx, out, head, staged)
	if err != nil {
		return nil, err
	}
	return merged.Index, nil
}

func compatible(a, b *release.Release) error {
	x := a.Index
	y := b.Index
	for _, field := range [][3]string{
		{"ggml version", x.GGML.Version, y.GGML.Version},
		{"ggml commit", x.GGML.Commit, y.GGML.Commit},
		{"source hash", x.GGML.SHA256, y.GGML.SHA256},
		{"project", x.Project.String(), y.Project.String()},
		{"name", x.Name, y.Name},
		{"version", x.Version, y.Version},
	} {
		// Imported libraries have no commit or source hash to compare.
		if field[1] != field[2] && field[1] != "" && field[2] != "" {
			return fmt.Errorf(
				"%s and %s come from different sources: the %s is %s in one and %s in the other; "+
					"build both from one source and one configuration",
				a.Dir, b.Dir, field[0], field[1], field[2],
			)
		}
	}
	for _, part := range x.Parts {
		i := slices.IndexFunc(y.Parts, func(other bundles.Part) bool { return release.SameRole(part, other) })
		if i < 0 {
			continue
		}
		if difference := differ(part, y.Parts[i]); difference != "" {
			return fmt.Errorf(
				"%s and %s conflict over part %s: %s; "+
					"build both with the locked toolchain and one configuration, or merge only one of them",
				a.Dir, b.Dir, part.ID, difference,
			)
		}
	}
	return nil
}

func differ(a, b bundles.Part) string {
	for _, file := range slices.Concat(a.Files, b.Files) {
		if !slices.Contains(a.Files, file) || !slices.Contains(b.Files, file) {
			return file.Path + " differs"
		}
	}
	if !a.ABI.Equal(b.ABI) || !reflect.DeepEqual(a.Requires, b.Requires) {
		return "its ABI or requirements differ"
	}
	return ""
}

func distinctParts(releases []*release.Release) ([]release.Staged, error) {
	var staged []release.Staged
	for _, from := range releases {
		for _, part := range from.Index.Parts {
			if slices.ContainsFunc(staged, func(s release.Staged) bool { return release.SameRole(s.Part, part) }) {
				continue
			}
			next := from.Staged(part)
			if !next.Intact() {
				return nil, fmt.Errorf("%s is missing or damaged; build or fetch %s again", next.ArchivePath, from.Dir)
			}
			staged = append(staged, next)
		}
	}
	return staged, nil
}
