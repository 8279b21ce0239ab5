package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
)

type patch struct {
	path    string
	sha256  string
	changes []*gitdiff.File
}

var gitHeaderPattern = regexp.MustCompile(`(?m)^diff --git (\S+) (\S+)\n(index .*\n)?`)

func readPatches(paths []string) ([]patch, error) {
	var patches []patch
	for _, file := range paths {
		data, err := limits.Patch.ReadFile(file)
		if err != nil {
			return nil, fault.Inputf("patch: %w", err)
		}
		changes, err := parsePatch(data)
		if err != nil {
			return nil, fault.Inputf("patch %s: %w; make it again with `git diff` or `diff -u`", file, err)
		}
		patches = append(patches, patch{file, fsutil.HashBytes(data), changes})
	}
	return patches, nil
}

func parsePatch(data []byte) ([]*gitdiff.File, error) {
	text := strings.TrimSuffix(strings.ReplaceAll(string(base.Text(data)), "\r\n", "\n"), "\n") + "\n"
	// The parser takes a folder off each path of a git diff, so one made with --no-prefix is read as a plain diff.
	text = gitHeaderPattern.ReplaceAllStringFunc(text, func(header string) string {
		if names := strings.Fields(header); names[2] == names[3] {
			return strings.Repeat("\n", strings.Count(header, "\n"))
		}
		return header
	})
	changes, _, err := gitdiff.Parse(strings.NewReader(text))
	if err == nil && len(changes) == 0 {
		err = errors.New("it holds no unified diff")
	}
	return changes, err
}

func (g getter) patched(ctx context.Context, base *Tree, patches []patch) (*Tree, error) {
	key := []string{"patched", base.SHA256}
	for _, p := range patches {
		key = append(key, p.sha256)
	}
	tree, err := g.trees().tree(
		ctx,
		base.origin+" with its patches",
		strings.Join(key, " "),
		func(work string) (*Tree, error) {
			tree := &Tree{Dir: filepath.Join(work, "tree"), GGMLDir: base.GGMLDir, files: slices.Clone(base.files)}
			if err := base.Mirror(tree.Dir); err != nil {
				return nil, err
			}
			for _, p := range patches {
				for _, change := range p.changes {
					if err := tree.apply(change); err != nil {
						return nil, fault.Inputf("patch %s does not apply to ggml %s: %w", p.path, base.Version, err)
					}
				}
			}
			tree.SHA256 = tree.files.digest(nil)
			return tree, nil
		},
	)
	if err != nil {
		return nil, err
	}
	tree.Commit = base.Commit
	tree.History = base.History
	return tree, tree.inspect()
}

// apply makes one file's change, in a tree that is not yet shared.
func (t *Tree) apply(change *gitdiff.File) error {
	name := cmp.Or(change.OldName, change.NewName)
	if _, err := localPath(name); err != nil {
		return err
	}
	rename := t.naming(name)
	old, found := t.files.find(rename(name))
	isNew := change.IsNew || !found && len(change.TextFragments) == 1 && change.TextFragments[0].OldLines == 0
	var before []byte
	switch {
	case !isNew && !found:
		return fmt.Errorf("there is no file %s; remake the patch for this tree", rename(name))
	case old.kind == link, change.NewMode&0o170000 > 0o100000:
		return fmt.Errorf(
			"%s is a link or a submodule, which a patch cannot change; pass a tree that has the change with --source", name,
		)
	case !isNew:
		var err error
		if before, err = os.ReadFile(old.in(t.Dir)); err != nil {
			return err
		}
	}
	after, err := applyChange(before, change)
	if err != nil {
		return fmt.Errorf("%s: %w", rename(name), err)
	}
	if !isNew && !change.IsCopy {
		i, _ := t.files.search(old.path)
		t.files = slices.Delete(t.files, i, i+1)
		if err := os.Remove(old.in(t.Dir)); err != nil || change.IsDelete {
			return err
		}
	}
	e := entry{path: rename(change.NewName), kind: cmp.Or(old.kind, regular)}
	if change.NewMode != 0 {
		e.kind = kindOf(change.NewMode.Perm())
	}
	return t.add(e, after)
}

func (t *Tree) add(e entry, content []byte) (err error) {
	if e.path, err = localPath(e.path); err != nil {
		return err
	}
	for taken := e.path; taken != "."; taken = path.Dir(taken) {
		if t.files.has(taken) {
			return fmt.Errorf("it creates %s, but the file %s is already there; drop the patch if this tree has its change",
				e.path, taken)
		}
	}
	if e.sha256, err = e.create(t.Dir, bytes.NewReader(content)); err != nil {
		return err
	}
	i, _ := t.files.search(e.path)
	t.files = slices.Insert(t.files, i, e)
	return nil
}

// naming returns how a patch's paths map to the tree's, judged by one of them. A plain diff may have a folder
// in front, and a patch may be made for ggml alone or for a project that carries it in ggml/.
func (t *Tree) naming(sample string) func(string) string {
	asIs := path.Clean
	dropFolder := func(name string) string { return path.Clean(name[strings.IndexByte(name, '/')+1:]) }
	ways := []func(string) string{asIs}
	if first, _, _ := strings.Cut(sample,
		"/"); first == "ggml" ||
		!t.files.hasFolder(first) && !t.files.hasFolder(path.Join(t.GGMLDir, first)) {
		ways = append(ways, dropFolder)
		if first == "a" || first == "b" {
			slices.Reverse(ways)
		}
	}
	for _, way := range ways {
		ways = append(
			ways,
			func(name string) string { return path.Join(t.GGMLDir, strings.TrimPrefix(way(name), "ggml/")) },
		)
	}
	fit := func(way func(string) string) int {
		name := way(sample)
		if t.files.has(name) {
			return 1 << 20
		}
		for name != "." && !t.files.hasFolder(name) {
			name = path.Dir(name)
		}
		return strings.Count(path.Join(strings.TrimPrefix(name+"/", t.GGMLDir+"/"), "file"), "/")
	}
	return slices.MaxFunc(ways, func(a, b func(string) string) int { return fit(a) - fit(b) })
}
