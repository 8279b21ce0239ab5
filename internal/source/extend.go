package source

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

// extended returns the tree with the files that the request includes and adds.
func (g getter) extended(ctx context.Context, tree *Tree) (*Tree, error) {
	for _, name := range g.Include {
		_, files, err := g.filesAt(ctx, filepath.Join(tree.Dir, filepath.FromSlash(name)))
		if err != nil {
			return nil, fault.Inputf(
				"include has %q, which %s lacks (%w); make it first, or take it out of the configuration",
				name, tree.origin, err,
			)
		}
		tree.files = tree.files.with(name, files)
		tree.SHA256 = tree.files.digest(nil)
	}
	for _, name := range slices.Sorted(maps.Keys(g.Add)) {
		var err error
		if tree, err = g.added(ctx, tree, name, g.Add[name]); err != nil {
			return nil, err
		}
	}
	if len(g.Include)+len(g.Add) == 0 {
		return tree, nil
	}
	return tree, tree.inspect()
}

// added returns a cached copy of base that has, at name, what lies at from.
func (g getter) added(ctx context.Context, base *Tree, name, from string) (*Tree, error) {
	root, files, err := g.filesAt(ctx, from)
	if err != nil {
		return nil, fault.Inputf("add cannot read what goes to %s (%w); paths are relative to the configuration", name, err)
	}
	whole := base.files.with(name, files)
	tree, err := g.trees().tree(
		ctx,
		base.origin+" with "+name,
		"added "+whole.digest(nil),
		func(work string) (*Tree, error) {
			tree := &Tree{Dir: filepath.Join(work, "tree"), SHA256: whole.digest(nil), files: whole}
			mirror := func() error { return base.files.with(name, nil).mirror(base.Dir, tree.Dir) }
			if err := base.repairing(mirror); err != nil {
				return nil, err
			}
			return tree, files.copy(root, filepath.Join(tree.Dir, filepath.FromSlash(name)))
		},
	)
	if err != nil {
		return nil, err
	}
	tree.Commit = base.Commit
	tree.History = base.History
	return tree, nil
}

// filesAt lists and hashes a folder's files, whatever git ignores. A single file is listed as ".".
func (g getter) filesAt(ctx context.Context, given string) (root string, files manifest, err error) {
	if root, err = filepath.EvalSymlinks(given); err != nil {
		return "", nil, err
	}
	info, err := os.Stat(root)
	if err != nil {
		return "", nil, err
	}
	scan := &scanner{root: root}
	scan.cache, _ = os.Stat(g.Cache)
	if !info.IsDir() {
		scan.files = manifest{{path: ".", kind: kindOf(info.Mode())}}
	} else if err := scan.walk(ctx, ".", nil); err != nil {
		return "", nil, err
	}
	return root, scan.files, scan.files.each(func(e *entry) (err error) {
		e.sha256, err = e.hash(root)
		return err
	})
}

// with returns the manifest with files in place of all that it has at name.
func (m manifest) with(name string, files manifest) manifest {
	joined := slices.DeleteFunc(slices.Clone(m), func(e entry) bool { return strings.HasPrefix(e.path+"/", name+"/") })
	for _, e := range files {
		joined = append(joined, entry{path.Join(name, e.path), e.sha256, e.kind})
	}
	joined.sort()
	return joined
}
