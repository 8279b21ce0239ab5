// Package symbols lays out a release's symbols by build ID, for gdb and for debuginfod's clients.
package symbols

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Pack adds the release's symbols, and the binaries that a core file refers to, to dir. It also adds those that the
// release's folder keeps of earlier versions. It replaces no file, so one folder can serve every release.
func Pack(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	current := &release.Release{Dir: rel.Dir, Index: rel.Index}
	artifacts, without, err := packRelease(ctx, current, dir)
	if err != nil {
		return nil, err
	}
	earlier, err := current.EarlierSymbols()
	if err != nil {
		return nil, err
	}
	for _, kept := range earlier {
		kept.Index.Parts = slices.DeleteFunc(kept.Index.Parts, func(part bundles.Part) bool { return !isKept(kept, part) })
		more, _, err := packRelease(ctx, kept, dir)
		if err != nil {
			return nil, err
		}
		for _, artifact := range more {
			if !slices.ContainsFunc(artifacts, func(a publish.Artifact) bool { return a.Name == artifact.Name }) {
				artifacts = append(artifacts, artifact)
			}
		}
	}
	if len(artifacts) == 0 {
		return nil, fault.Inputf("%s has no symbols; build it again with gcc or the NDK, and without `symbols: none`",
			rel.Dir)
	}
	if len(without) > 0 {
		fmt.Fprintf(rel.Log, "warning: no symbols were kept of %s\n", strings.Join(without, ", "))
	}
	// Without the mark, the symbols only stay longer in the release's folder.
	_ = current.MarkSymbolsPacked(earlier)
	return artifacts, nil
}

func isKept(kept *release.Release, part bundles.Part) bool {
	_, archiveErr := os.Stat(kept.Staged(part).ArchivePath)
	_, symbolsErr := os.Stat(kept.Staged(part).SymbolsPath)
	return archiveErr == nil && symbolsErr == nil
}

// packRelease also returns the IDs of the parts that have code and no symbols.
func packRelease(
	ctx context.Context,
	from *release.Release,
	dir string,
) (artifacts []publish.Artifact, without []string, err error) {
	for _, part := range from.Index.Parts {
		symbols, has := from.Staged(part).StagedSymbols()
		switch {
		case ctx.Err() != nil:
			return nil, nil, ctx.Err()
		case has && !symbols.Intact():
			return nil, nil, fault.Inputf("%s is missing or damaged; symbols are never published, so pack them from "+
				"the folder that was built, or build it again", symbols.ArchivePath)
		case has:
			written, err := packPart(from.Staged(part), symbols, dir)
			if err != nil {
				return nil, nil, err
			}
			artifacts = append(artifacts, written...)
		// A module for one GPU target has the whole one's symbols.
		case !part.Kind.IsVendors() && !part.Kind.IsForBuilding() && !part.Kind.IsForOneTarget():
			without = append(without, part.ID)
		}
	}
	return artifacts, without, nil
}

func packPart(part, symbols release.Staged, dir string) (artifacts []publish.Artifact, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	// Nothing gets its name before both archives have been checked to their ends.
	work, err := os.MkdirTemp(dir, fsutil.TempPrefix)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	keep := func(file bundles.File, content io.Reader) error {
		wanted := slices.ContainsFunc(symbols.Files, func(f bundles.File) bool {
			return f.Path == file.Path || f.Path == file.Path+release.DebugSuffix
		})
		if !wanted {
			return nil
		}
		return fsutil.WriteNamed(work, func(w io.Writer) (string, error) {
			_, err := io.Copy(w, content)
			return path.Base(file.Path), err
		})
	}
	if err := errors.Join(part.Walk(keep), symbols.Walk(keep)); err != nil {
		return nil, err
	}
	for _, file := range symbols.Files {
		debug := filepath.Join(work, path.Base(file.Path))
		binary := strings.TrimSuffix(debug, release.DebugSuffix)
		id, err := buildID(binary)
		if err != nil {
			return nil, fmt.Errorf("%s of %s: %w", filepath.Base(binary), part.ID, err)
		}
		forGDB := path.Join(".build-id", id[:2], id[2:])
		forClients := path.Join("buildid", id)
		artifact := publish.Artifact{Name: forGDB + ".debug", Size: file.Size, SHA256: file.SHA256, Status: publish.Present}
		copies := map[string]string{
			forGDB + ".debug":          debug,
			forGDB:                     binary,
			forClients + "/debuginfo":  debug,
			forClients + "/executable": binary,
		}
		for name, from := range copies {
			target := filepath.Join(dir, name)
			if _, err := os.Lstat(target); err == nil {
				continue
			}
			if err := fsutil.Link(target, from); err != nil {
				return nil, err
			}
			artifact.Status = publish.Written
		}
		artifacts = append(artifacts, artifact)
	}
	return artifacts, nil
}
