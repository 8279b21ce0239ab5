// Package source gets, verifies, patches and describes a ggml tree.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/remote/apt"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Request says which tree is wanted.
type Request struct {
	// Source is a folder, an archive, an archive's URL, or a git URL with an optional #ref. Empty means a locked version.
	Source string
	// Version is a version or a semver range. It chooses among the locked versions, or checks the tree in Source.
	Version string
	// Patches are the paths of unified diffs, applied in order.
	Patches []string
	// Include lists slash paths in a source folder that count although git ignores them.
	Include []string
	// Add maps a slash path in the tree to the file or folder from elsewhere that is put there.
	Add map[string]string
	// Cache is the root of the cache.
	Cache    string
	Progress *ui.Progress
}

// Get returns the tree. A locked version that is in the cache needs no network.
func Get(ctx context.Context, request Request) (*Tree, error) {
	g := getter{Request: request, locked: lockedVersions(), upstream: defaultUpstream, keyring: apt.DebianKeyring}
	return g.get(ctx)
}

// getter is a request with the outside facts that tests replace.
type getter struct {
	Request
	locked   []Locked
	upstream string
	keyring  string
	// mirrors are the machine's Debian mirrors, once they have been looked up.
	mirrors []string
}

func (g getter) get(ctx context.Context) (*Tree, error) {
	if g.Cache == "" {
		return nil, errors.New("no cache folder was given for ggml's source")
	}
	patches, err := readPatches(g.Patches)
	if err != nil {
		return nil, err
	}
	tree, err := g.unpatched(ctx)
	if err != nil {
		return nil, err
	}
	if err := g.identify(tree); err != nil {
		return nil, err
	}
	if tree, err = g.extended(ctx, tree); err != nil {
		return nil, err
	}
	if len(patches) > 0 {
		if tree, err = g.patched(ctx, tree, patches); err != nil {
			return nil, err
		}
	}
	return tree, tree.checkShipped()
}

func (g getter) unpatched(ctx context.Context) (*Tree, error) {
	if g.Source == "" {
		return g.lockedTree(ctx)
	}
	info, err := os.Stat(g.Source)
	switch {
	case err == nil && !info.IsDir():
		return g.archiveTree(ctx, g.Source, g.Source)
	case err == nil && !isBareRepository(g.Source):
		return g.folderTree(ctx, g.Source)
	case isArchiveURL(g.Source):
		return g.downloadedTree(ctx)
	case isRepository(g.Source):
		return g.gitTree(ctx)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.Inputf("source %s does not exist; give a folder, an archive or a git URL", g.Source)
	default:
		return nil, fault.Inputf("source: %w", err)
	}
}

// identify fills in what the tree's own files say, and holds it to the version that was asked for.
func (g getter) identify(tree *Tree) error {
	if err := tree.inspect(); err != nil {
		return err
	}
	ggml := tree.files.under(tree.GGMLDir).digest(nil)
	for _, locked := range g.locked {
		if locked.SHA256 == ggml {
			tree.Commit = locked.Commit
		}
	}
	if g.Source == "" || g.Version == "" {
		return nil
	}
	accepts, err := parseRange(g.Version)
	if err == nil && !accepts(tree.Version) {
		err = fault.Inputf("%s holds ggml %s, but %s was asked for; give another source, or ask for no version",
			tree.origin, tree.Version, g.Version)
	}
	return err
}

func (g getter) lockedTree(ctx context.Context) (*Tree, error) {
	locked, err := choose(g.locked, g.Version)
	if err != nil {
		return nil, err
	}
	name := "ggml " + locked.Version
	type route struct {
		name  string
		fetch func(ctx context.Context, locked Locked, work string) (archive string, err error)
	}
	return g.trees().tree(ctx, name, "locked "+locked.SHA256, func(work string) (*Tree, error) {
		routes := []route{{"upstream", g.fromUpstream}}
		g.mirrors = apt.DebianMirrors(ctx)
		if len(g.mirrors) > 0 {
			routes = slices.Insert(routes, 0, route{"apt", g.fromApt})
		}
		var causes []string
		for _, route := range routes {
			if len(causes) > 0 {
				g.Progress.Printf("%s did not come through %s", name, causes[len(causes)-1])
			}
			dir := filepath.Join(work, route.name)
			archive, err := route.fetch(ctx, locked, dir)
			var tree *Tree
			if err == nil {
				tree, err = extractLocked(ctx, locked, archive, filepath.Join(dir, "tree"))
			}
			if err == nil || ctx.Err() != nil {
				return tree, cmp.Or(ctx.Err(), err)
			}
			causes = append(causes, fmt.Sprintf("%s: %v", route.name, err))
		}
		return nil, fmt.Errorf(
			"%s could not be fetched.\n%s\nGet its source another way and pass the folder, archive or git URL with --source",
			name,
			strings.Join(causes, "\n"),
		)
	})
}

func extractLocked(ctx context.Context, locked Locked, archive, dir string) (*Tree, error) {
	tree, err := extract(ctx, archive, filepath.Base(archive), dir)
	if err == nil && tree.SHA256 != locked.SHA256 {
		return nil, fmt.Errorf("%s is not the locked source: its content has SHA-256 %s, and the lock says %s",
			filepath.Base(archive), tree.SHA256, locked.SHA256)
	}
	return tree, err
}

func (g getter) trees() treeCache { return treeCache{filepath.Join(g.Cache, "source"), g.Progress} }
