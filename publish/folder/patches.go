package folder

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/patches"
)

// withPatches adds the set's files and then their list, unless the destination has no room for them.
func withPatches(rel *publish.Release, files []file, set *patches.Set) []file {
	if set.List == nil {
		return files
	}
	all := slices.Clone(files)
	for _, f := range set.Files {
		artifact := publish.Artifact{Name: f.Name, Size: f.Size, SHA256: f.SHA256}
		all = append(all, file{Artifact: artifact, from: filepath.Dir(f.Path)})
	}
	all = append(all, inMemory(patch.ListName(rel.Index), set.List))
	if err := checkLimits(rel, all); err != nil {
		fmt.Fprintf(rel.Log, "warning: the release goes out without patches, since with them %v\n", err)
		return files
	}
	return all
}

// patchNames lists the patches that a version has in dir, with their list last.
func patchNames(dir string, index *bundles.Index) []string {
	var names []string
	if list := readPatchList(dir, index); list != nil {
		for _, p := range list.Patches {
			names = append(names, p.Archive.Name)
		}
	}
	return append(names, patch.ListName(index))
}

// patchDestination gives the versions in a served folder that patches start from.
type patchDestination struct {
	dir   string
	index *bundles.Index
}

func (d patchDestination) Versions(context.Context) ([]patches.Version, error) {
	names, err := release.KeptIndexes(d.dir)
	if err != nil {
		return nil, err
	}
	prefix := d.index.Name + "-"
	var kept []string
	published := map[string]time.Time{}
	for _, name := range names {
		version, named := strings.CutPrefix(strings.TrimSuffix(name, release.KeptSuffix), prefix)
		if info, err := os.Stat(filepath.Join(d.dir, name)); err == nil && named {
			kept = append(kept, version)
			published[version] = info.ModTime()
		}
	}
	// Versions that have no order of their own, such as commit IDs, count by when they were published.
	slices.SortStableFunc(kept, func(a, b string) int { return published[b].Compare(published[a]) })
	places := []string{release.KeptIndex(d.index), bundles.IndexFile}
	for _, version := range patches.Before(d.index.Version, kept) {
		places = append(places, prefix+version+release.KeptSuffix)
	}
	return patches.Collect(d.index, places, d.read), nil
}

func (d patchDestination) read(name string) (patches.Version, error) {
	data, err := limits.Index.ReadFile(filepath.Join(d.dir, name))
	if err != nil {
		return patches.Version{}, err
	}
	index, err := bundles.Parse(data)
	if err != nil {
		return patches.Version{}, err
	}
	return patches.Version{Index: index, List: readPatchList(d.dir, index)}, nil
}

// readPatchList returns the list of a version in dir, or nil if it has none that can be read.
func readPatchList(dir string, index *bundles.Index) *patch.List {
	data, _ := limits.Patches.ReadFile(filepath.Join(dir, patch.ListName(index)))
	list, _ := patch.ParseList(data)
	return list
}

func (d patchDestination) Has(_ context.Context, file bundles.Archive) bool {
	sum, size, err := fsutil.HashFile(filepath.Join(d.dir, file.Name))
	return err == nil && sum == file.SHA256 && size == file.Size
}

func (d patchDestination) Open(_ context.Context, archive bundles.Archive) (io.ReadCloser, error) {
	return os.Open(filepath.Join(d.dir, archive.Name))
}
