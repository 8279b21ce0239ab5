// Package tarball writes one self-contained archive for each bundle of a release.
package tarball

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ggmlpack/ggmlpack/publish/internal/succession"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Pack writes the archives, an SBOM for each bundle and SHA256SUMS into dir. An archive that is already there is kept
// if both its inputs and its own bytes hash as they did when it was written.
func Pack(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	if err := rel.CheckComplete(); err != nil {
		return nil, err
	}
	var plans []plan
	for _, bundle := range rel.Index.Bundles {
		more, err := plansOf(rel.Index, bundle)
		if err != nil {
			return nil, err
		}
		plans = append(plans, more...)
	}
	unlock, err := fsutil.LockFolder(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot write archives in %s: %w", dir, err)
	}
	defer unlock()
	if err := succession.CheckFolder(rel, dir); err != nil {
		return nil, err
	}
	sums, err := release.ReadSums(dir, rel.Index.Name)
	if err != nil {
		return nil, err
	}
	p := packer{rel: rel, dir: dir, ledger: readLedger(dir), sums: sums}
	artifacts, err := p.ensure(ctx, plans)
	if err != nil {
		return nil, err
	}
	for _, artifact := range artifacts {
		sums.Ours[artifact.Name] = artifact.SHA256
	}
	if err := p.prune(plans); err != nil {
		return nil, err
	}
	if err := sums.Write(); err != nil {
		return nil, err
	}
	for _, artifact := range artifacts {
		if err := rel.CheckSize(artifact.Name, artifact.Size); err != nil {
			return nil, err
		}
	}
	return artifacts, nil
}

type packer struct {
	rel    *publish.Release
	dir    string
	ledger ledger
	sums   *release.Sums
}

func (p packer) release() string { return p.rel.Index.Name + "-" + p.rel.Index.Version }

func (p packer) isPublished() bool {
	_, err := os.Stat(filepath.Join(p.dir, release.KeptIndex(p.rel.Index)))
	return err == nil
}

func (p packer) ensure(ctx context.Context, plans []plan) ([]publish.Artifact, error) {
	artifacts := make([]publish.Artifact, len(plans))
	var hashing sync.WaitGroup
	for _, plan := range plans {
		if listed := p.sums.Ours[plan.name]; listed != "" && p.isPublished() {
			// A published archive stays, even if this ggmlpack would compress it differently.
			p.ledger.Archives[plan.name] = record{Release: p.release(), Key: plan.key, SHA256: listed}
		}
	}
	for i, plan := range plans {
		if old := p.ledger.Archives[plan.name]; old.Key == plan.key {
			hashing.Go(func() {
				if size, ok := p.ledger.untouched(p.dir, plan.name); ok {
					artifacts[i] = publish.Artifact{Name: plan.name, Size: size, SHA256: old.SHA256, Status: publish.Present}
				}
			})
		}
	}
	hashing.Wait()
	// Each bundle with a vendor's runtime is a batch of its own, so that the scratch file never holds more than one.
	batches := map[string][]int{}
	for i, plan := range plans {
		if artifacts[i].Status != publish.Present {
			batches[plan.batch] = append(batches[plan.batch], i)
		}
	}
	for _, batch := range slices.Sorted(maps.Keys(batches)) {
		var stale []plan
		for _, i := range batches[batch] {
			stale = append(stale, plans[i])
		}
		written, err := p.writeAll(ctx, stale)
		if err != nil {
			return nil, err
		}
		for n, i := range batches[batch] {
			artifacts[i] = written[n]
		}
	}
	return artifacts, nil
}

func (p packer) writeAll(ctx context.Context, plans []plan) ([]publish.Artifact, error) {
	spool, err := archive.NewSpool(p.dir, fsutil.TempPrefix)
	if err != nil {
		return nil, err
	}
	defer func() { _ = spool.Close() }()
	c := &contents{spool: spool, byHash: map[string]archive.Deflated{}}
	if err := c.prepare(ctx, p.rel, plans); err != nil {
		return nil, err
	}
	artifacts := make([]publish.Artifact, len(plans))
	for i, plan := range plans {
		artifacts[i], err = p.write(plan, c)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return artifacts, nil
}

func (p packer) write(plan plan, c *contents) (publish.Artifact, error) {
	hasher := fsutil.NewHasher()
	path := filepath.Join(p.dir, plan.name)
	err := fsutil.Write(path, func(w io.Writer) error {
		err := plan.write(io.MultiWriter(w, hasher), c)
		if err == nil && p.ledger.Archives[plan.name].SHA256+p.sums.Ours[plan.name] == "" {
			if there, _, absent := fsutil.HashFile(path); absent == nil && there != hasher.SHA256() {
				return release.InTheWay(path, publish.ErrTaken)
			}
		}
		return err
	})
	if err != nil {
		return publish.Artifact{}, fmt.Errorf("%s: %w", plan.name, err)
	}
	p.ledger.Archives[plan.name] = record{Release: p.release(), Key: plan.key, SHA256: hasher.SHA256()}
	artifact := publish.Artifact{Name: plan.name, Size: hasher.Size, SHA256: hasher.SHA256(), Status: publish.Written}
	return artifact, p.ledger.write(p.dir)
}

// prune removes the archives of ours that the release no longer gives. Those of other versions stay,
// except in the release's own folder, which holds one version. A served folder loses nothing.
func (p packer) prune(plans []plan) error {
	if release.IsServed(p.dir) {
		return nil
	}
	here, _ := os.Stat(p.dir)
	home, _ := os.Stat(p.rel.Dir)
	before := len(p.ledger.Archives)
	for name, old := range p.ledger.Archives {
		wanted := slices.ContainsFunc(plans, func(plan plan) bool { return plan.name == name })
		if wanted || name != filepath.Base(name) || old.Release != p.release() && !os.SameFile(here, home) {
			continue
		}
		if _, ok := p.ledger.untouched(p.dir, name); ok {
			if err := os.Remove(filepath.Join(p.dir, name)); err != nil {
				return err
			}
		}
		delete(p.ledger.Archives, name)
		p.sums.Drop(name)
	}
	if len(p.ledger.Archives) == before {
		return nil
	}
	return p.ledger.write(p.dir)
}
