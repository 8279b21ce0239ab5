// Package folder publishes a release as a flat folder, for a static web server or a GitHub release to serve.
package folder

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/patches"
	"github.com/ggmlpack/ggmlpack/publish/internal/succession"
	"github.com/ggmlpack/ggmlpack/publish/tarball"
)

// Push fills dir with the parts, the bundles' archives and SBOMs, patches, SHA256SUMS, the signature and, last, the
// index. A newer version takes over the index, and any other release only with TakeOver. The files of the last one
// stay, for those who are still fetching them.
func Push(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	delivery, err := Prepare(ctx, rel, dir)
	if err != nil {
		return nil, err
	}
	return publish.Deliver(ctx, delivery)
}

// Prepare makes the archives and all the checks of [Push], and changes nothing in dir.
func Prepare(ctx context.Context, rel *publish.Release, dir string) (publish.Delivery, error) {
	if err := rel.CheckSignature(); err != nil {
		return nil, err
	}
	if _, err := checkDestination(rel, dir); err != nil {
		return nil, err
	}
	d := &delivery{rel: rel, dir: dir}
	err := d.pack(ctx)
	if err == nil {
		err = d.checkFiles()
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// checkDestination fails unless the release may go into dir. It returns the recall notice that dir must then have.
func checkDestination(rel *publish.Release, dir string) (succession.Signed, error) {
	there, _ := os.Stat(dir)
	home, _ := os.Stat(rel.Dir)
	if os.SameFile(home, there) {
		return succession.Signed{}, fault.Inputf("%s is the release itself; name another folder", dir)
	}
	channel, err := succession.ReadFolder(rel, dir)
	if err != nil {
		return succession.Signed{}, err
	}
	notice, err := channel.Next(rel)
	if err != nil {
		return succession.Signed{}, fmt.Errorf("cannot publish to %s: %w", dir, err)
	}
	return notice, nil
}

type delivery struct {
	rel *publish.Release
	dir string
	// scratch holds the archives, unless they lie beside the release.
	scratch string
	// parts and archives are the files to copy.
	parts, archives []file
}

func (d *delivery) Close() {
	if d.scratch != "" {
		_ = os.RemoveAll(d.scratch)
	}
}

// pack makes the archives first, so that their sizes are known before anything goes out. Beside the release they serve
// the next destination too. A served folder is only read.
func (d *delivery) pack(ctx context.Context) error {
	packDir := d.rel.Dir
	if release.IsServed(packDir) || !fsutil.Writable(packDir) {
		var err error
		if d.scratch, err = os.MkdirTemp("", "ggmlpack-pack-"); err != nil {
			return err
		}
		packDir = d.scratch
	}
	packed, err := tarball.Pack(ctx, d.rel, packDir)
	if err != nil {
		return err
	}
	for _, artifact := range packed {
		d.archives = append(d.archives, file{Artifact: artifact, from: packDir})
	}
	for _, part := range d.rel.Index.Parts {
		artifact := publish.Artifact{Name: part.Archive.Name, Size: part.Archive.Size, SHA256: part.Archive.SHA256}
		d.parts = append(d.parts, file{Artifact: artifact, from: d.rel.Dir})
	}
	return d.rel.Check(ctx)
}

// checkFiles fails if a file is too large, or if someone else's has its name.
func (d *delivery) checkFiles() error {
	files := slices.Concat(d.parts, d.archives)
	if err := checkLimits(d.rel, files); err != nil {
		return err
	}
	sums, err := release.ReadSums(d.dir, d.rel.Index.Name)
	if err != nil {
		return err
	}
	for _, f := range files {
		// These two kinds are ours, and need not be read twice.
		if sums.Ours[f.Name] != "" || release.IsPartArchive(f.Name) {
			continue
		}
		if err := f.compare(d.rel, d.dir, sums); err != nil {
			return err
		}
	}
	return nil
}

func (d *delivery) Send(ctx context.Context) ([]publish.Artifact, error) {
	if !d.rel.DryRun {
		unlock, err := fsutil.LockFolder(ctx, d.dir)
		if err != nil {
			return nil, fmt.Errorf("cannot publish to %s: %w", d.dir, err)
		}
		defer unlock()
		if err := settle(d.dir); err != nil {
			return nil, err
		}
	}
	// Someone else may have published since the first look.
	notice, err := checkDestination(d.rel, d.dir)
	if err != nil {
		return nil, err
	}
	set, err := patches.Make(ctx, d.rel, patchDestination{d.dir, d.rel.Index})
	if err != nil {
		return nil, err
	}
	defer set.Close()
	placed, err := place(ctx, d.rel, d.dir, withPatches(d.rel, slices.Concat(d.parts, d.archives), set), notice)
	if err != nil || d.rel.Keep == 0 {
		return placed, err
	}
	removed, err := removeOld(ctx, d.rel, d.dir, placed)
	if err != nil {
		return nil, fmt.Errorf("the release is published, but the old versions in %s are not all removed: %w", d.dir, err)
	}
	return append(placed, removed...), nil
}
