package folder

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/order"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/succession"
	"github.com/ggmlpack/ggmlpack/publish/tarball"
)

// version is one of those that a served folder keeps.
type version struct {
	index     *bundles.Index
	digest    string
	published time.Time
	// copied is true for an index under a name that ggmlpack did not give, such as stable.index.json.
	copied bool
}

// files lists what the version has in dir, with its index last.
func (v version) files(dir string) []string {
	names := tarball.Names(v.index)
	for _, part := range v.index.Parts {
		names = append(names, part.Archive.Name)
	}
	names = append(names, patchNames(dir, v.index)...)
	kept := release.KeptIndex(v.index)
	return append(names, kept+signature.Suffix, kept)
}

// removeOld removes the versions beyond the newest rel.Keep, but never rel or a release of another name.
// A file goes only if no version that stays needs it, and it is as ggmlpack wrote it.
func removeOld(
	ctx context.Context,
	rel *publish.Release,
	dir string,
	placed []publish.Artifact,
) ([]publish.Artifact, error) {
	versions, err := readVersions(rel, dir)
	if err != nil {
		return nil, err
	}
	stay, old := divide(versions, rel.Index, rel.Keep)
	skip := map[string]bool{}
	// In a dry run, the list that names rel's patches is not in dir.
	for _, artifact := range placed {
		skip[artifact.Name] = true
	}
	for _, v := range stay {
		for _, name := range v.files(dir) {
			skip[name] = true
		}
	}
	sums, err := release.ReadSums(dir, rel.Index.Name)
	if err != nil {
		return nil, err
	}
	if !rel.DryRun {
		if err := recordRemoved(dir, old); err != nil {
			return nil, err
		}
	}
	var removed []publish.Artifact
	for _, v := range old {
		// The index goes last, so that the next run finishes what a cut one began.
		for _, name := range v.files(dir) {
			if skip[name] || sums.Ours[name] == "" {
				continue
			}
			skip[name] = true
			artifact, err := remove(rel, dir, name, sums)
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			removed = append(removed, artifact...)
		}
	}
	if rel.DryRun {
		return removed, nil
	}
	return removed, sums.Write()
}

// remove removes one file and describes it, unless someone has changed it.
func remove(rel *publish.Release, dir, name string, sums *release.Sums) ([]publish.Artifact, error) {
	path := filepath.Join(dir, name)
	sum, size, err := fsutil.HashFile(path)
	if err != nil {
		return nil, err
	}
	if sum != sums.Ours[name] {
		fmt.Fprintf(rel.Log, "warning: %s has changed since it was published, so it stays\n", path)
		return nil, nil
	}
	artifact := publish.Artifact{Name: name, Size: size, SHA256: sum, Status: publish.PlannedRemoval}
	if !rel.DryRun {
		artifact.Status = publish.Removed
		sums.Drop(name)
		err = os.Remove(path)
	}
	return []publish.Artifact{artifact}, err
}

// readVersions returns the versions in dir, and rel. It fails on an index that it cannot read, whose needs are unknown.
func readVersions(rel *publish.Release, dir string) ([]version, error) {
	names, err := release.KeptIndexes(dir)
	if err != nil {
		return nil, err
	}
	versions := []version{{index: rel.Index, digest: rel.Digest(), published: time.Now()}}
	for _, name := range names {
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		data, err := limits.Index.ReadFile(path)
		if err != nil {
			return nil, err
		}
		index, err := bundles.Parse(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; mend it, or move it away", path, err)
		}
		if name == release.KeptIndex(rel.Index) {
			continue
		}
		versions = append(versions, version{
			index:     index,
			digest:    "sha256:" + fsutil.HashBytes(data),
			published: info.ModTime(),
			copied:    name != release.KeptIndex(index),
		})
	}
	return versions, nil
}

// divide returns the versions that stay, and those that go. current stays even if it is not among the newest.
func divide(versions []version, current *bundles.Index, keep int) (stay, old []version) {
	var own []version
	for _, v := range versions {
		if v.index.Name == current.Name && !v.copied {
			own = append(own, v)
		} else {
			stay = append(stay, v)
		}
	}
	// Where some have no order of their own, such as commit IDs, all count by when they were published.
	slices.SortStableFunc(own, func(a, b version) int { return b.published.Compare(a.published) })
	if !slices.ContainsFunc(own, func(v version) bool { return !order.Has(v.index.Version) }) {
		slices.SortStableFunc(own, func(a, b version) int { return order.Compare(b.index.Version, a.index.Version) })
	}
	for i, v := range own {
		if i < keep || v.index == current {
			stay = append(stay, v)
		} else {
			old = append(old, v)
		}
	}
	return stay, old
}

func recordRemoved(dir string, old []version) error {
	removed, err := succession.ReadRemoved(dir)
	if err != nil || len(old) == 0 {
		return err
	}
	for _, v := range old {
		entry := succession.RemovedVersion{Name: v.index.Name, Version: v.index.Version, Index: v.digest}
		if !slices.Contains(removed.Versions, entry) {
			removed.Versions = append(removed.Versions, entry)
		}
	}
	data, err := json.MarshalIndent(removed, "", "  ")
	if err != nil {
		return err
	}
	return fsutil.WriteFile(filepath.Join(dir, succession.RemovedFile), append(data, '\n'))
}
