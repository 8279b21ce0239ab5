// Package folder publishes a release as a flat folder, for a static web server or a GitHub release to serve.
package folder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/tarball"
)

// Push fills dir with the parts, the bundles' archives and SBOMs, SHA256SUMS, the signature and, last, the index.
// A newer version takes over the index, and any other release only with TakeOver. The files of the last one stay, for
// those who are still fetching them.
func Push(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	if err := cmp.Or(checkDestination(rel, dir), rel.CheckSignature()); err != nil {
		return nil, err
	}
	// The archives are made beside the release first, so that their sizes are known before anything goes out.
	packDir := rel.Dir
	if !writable(packDir) {
		var err error
		if packDir, err = os.MkdirTemp("", "ggmlpack-pack-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(packDir)
	}
	packed, err := tarball.Pack(ctx, rel, packDir)
	if err == nil {
		err = rel.Check(ctx)
	}
	if err != nil {
		return nil, err
	}
	var files []file
	for _, part := range rel.Index.Parts {
		files = append(
			files,
			file{
				Artifact: publish.Artifact{Name: part.Archive.Name, Size: part.Archive.Size, SHA256: part.Archive.SHA256},
				from:     rel.Dir,
			},
		)
	}
	for _, artifact := range packed {
		files = append(files, file{Artifact: artifact, from: packDir})
	}
	for _, f := range files {
		if err := rel.CheckSize(f.Name, f.Size); err != nil {
			return nil, err
		}
	}
	if !rel.DryRun {
		unlock, err := fsutil.LockFolder(ctx, dir)
		if err != nil {
			return nil, fmt.Errorf("cannot publish to %s: %w", dir, err)
		}
		defer unlock()
		if err := cmp.Or(settle(dir), checkDestination(rel, dir)); err != nil {
			return nil, err
		}
	}
	return place(ctx, rel, dir, files)
}

func writable(dir string) bool {
	probe, err := os.CreateTemp(dir, fsutil.TempPrefix)
	return err == nil && errors.Join(probe.Close(), os.Remove(probe.Name())) == nil
}

// keptIndex names the copy of a version's index that stays when a later version takes over index.json.
func keptIndex(index *bundles.Index) string {
	return index.Name + "-" + index.Version + "." + bundles.IndexFile
}

func checkDestination(rel *publish.Release, dir string) error {
	there, _ := os.Stat(dir)
	if home, _ := os.Stat(rel.Dir); os.SameFile(home, there) {
		return fault.Inputf("%s is the release itself; name another folder", dir)
	}
	for _, name := range []string{keptIndex(rel.Index), bundles.IndexFile} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return fault.Inputf("cannot publish to %s: %w", dir, err)
		}
		old, err := bundles.Parse(data)
		if err != nil {
			return fault.Inputf("%s has a file %s that is not a release's index; choose another folder", dir, name)
		}
		if old.Name == rel.Index.Name && old.Version == rel.Index.Version && !bytes.Equal(data, rel.IndexData) {
			return fault.Mark(
				fmt.Errorf(
					"%s %s is already published in %s with other bytes, and is never replaced; give the release a new version in ggmlpack.yaml",
					old.Name,
					old.Version,
					dir,
				),
				publish.ErrTaken,
			)
		}
		if err := release.CheckSuccession(old.Name, old.Version, rel.Index); err != nil && !rel.TakeOver {
			return fault.Mark(fmt.Errorf("cannot publish to %s: %w", dir, err), publish.ErrTaken)
		}
	}
	return nil
}
