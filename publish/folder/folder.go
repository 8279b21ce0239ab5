// Package folder publishes a release as a flat folder, for a static web server or a GitHub release to serve.
package folder

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/tarball"
)

// Push fills dir with the parts, the bundles' archives and SBOMs, SHA256SUMS, the signature and, last, the index.
// A newer version takes over the index, and any other release only with TakeOver. The files of the last one stay, for
// those who are still fetching them.
func Push(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	if err := rel.CheckSignature(); err != nil {
		return nil, err
	}
	notice, err := checkDestination(rel, dir)
	if err != nil {
		return nil, err
	}
	// The archives are made beside the release first, so that their sizes are known before anything goes out.
	packDir := rel.Dir
	if !writable(packDir) {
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
		if err := settle(dir); err != nil {
			return nil, err
		}
		if notice, err = checkDestination(rel, dir); err != nil {
			return nil, err
		}
	}
	return place(ctx, rel, dir, files, notice)
}

func writable(dir string) bool {
	probe, err := os.CreateTemp(dir, fsutil.TempPrefix)
	return err == nil && errors.Join(probe.Close(), os.Remove(probe.Name())) == nil
}
