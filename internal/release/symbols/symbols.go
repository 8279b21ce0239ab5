// Package symbols lays out a release's symbols by build ID, for gdb and for debuginfod's clients.
package symbols

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

// Pack adds the release's symbols, and the binaries that a core file refers to, to dir. It replaces no file, so one folder
// can serve every release.
func Pack(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	var artifacts []publish.Artifact
	var without []string
	folder := release.Release{Dir: rel.Dir, Index: rel.Index}
	for _, part := range rel.Index.Parts {
		symbols, has := folder.Staged(part).StagedSymbols()
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case has && !symbols.Intact():
			return nil, fault.Inputf(
				"%s is missing or damaged; symbols are never published, so pack them from the folder that was built, or build it again",
				symbols.ArchivePath,
			)
		case has:
			written, err := packPart(folder.Staged(part), symbols, dir)
			if err != nil {
				return nil, err
			}
			artifacts = append(artifacts, written...)
		case part.Kind != bundles.KindRuntime && part.Kind != bundles.KindDev:
			without = append(without, part.ID)
		}
	}
	if len(artifacts) == 0 {
		return nil, fault.Inputf("%s has no symbols; build it again with gcc or the NDK, and without `symbols: none`",
			rel.Dir)
	}
	if len(without) > 0 {
		fmt.Fprintf(rel.Log, "warning: no symbols were kept of %s\n", strings.Join(without, ", "))
	}
	return artifacts, nil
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
		if !slices.ContainsFunc(
			symbols.Files,
			func(f bundles.File) bool { return f.Path == file.Path || f.Path == file.Path+release.DebugSuffix },
		) {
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
		for name, from := range map[string]string{forGDB + ".debug": debug, forGDB: binary, forClients + "/debuginfo": debug, forClients + "/executable": binary} {
			if added, err := add(filepath.Join(dir, name), from); err != nil {
				return nil, err
			} else if added {
				artifact.Status = publish.Written
			}
		}
		artifacts = append(artifacts, artifact)
	}
	return artifacts, nil
}

func add(target, from string) (added bool, err error) {
	if _, err := os.Lstat(target); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err = os.MkdirAll(filepath.Dir(target), 0o755); err == nil && os.Link(from, target) != nil {
		err = fsutil.Copy(target, from)
	}
	return true, err
}
