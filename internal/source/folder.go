package source

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Inspect describes the tree in a folder without a cache. It is an input error if there is no ggml.
func Inspect(ctx context.Context, dir string) (*Tree, error) {
	g := getter{locked: lockedVersions()}
	tree, err := g.folderTree(ctx, dir)
	if err != nil {
		return nil, err
	}
	return tree, g.identify(tree)
}

func (g getter) folderTree(ctx context.Context, given string) (*Tree, error) {
	dir, err := filepath.Abs(given)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fault.Inputf("source: %w", err)
	}
	scan := &scanner{root: dir, progress: g.Progress, ignored: map[string]bool{}}
	// The cache may lie inside the folder, or not exist yet.
	scan.cache, _ = os.Stat(g.Cache)
	tree, ggml, err := scan.tree(ctx, given)
	if err != nil {
		return nil, err
	}
	tree.Commit = cleanCommit(ctx, filepath.Join(dir, filepath.FromSlash(ggml)), tree.files.under(ggml))
	if ggml != "." {
		tree.History = historyOf(ctx, dir, tree.files)
	}
	return tree, nil
}

// scanner lists the source files of a folder, and only reads.
type scanner struct {
	root     string
	progress *ui.Progress
	cache    fs.FileInfo
	// ignored is nil for a fresh clone, which has nothing to ignore.
	ignored map[string]bool
	// keepLinks is set for a tree from elsewhere, whose links must not pull in this machine's files.
	keepLinks bool
	files     manifest
}

func (s *scanner) tree(ctx context.Context, origin string) (tree *Tree, ggml string, err error) {
	if err := s.walk(ctx, ".", nil); err != nil {
		return nil, "", fault.Inputf("source %s: %w", origin, err)
	}
	s.files.sort()
	// This comes first so that a wrong folder, which may be huge, is not read.
	if ggml, err = findGGML(s.files, origin); err != nil {
		return nil, "", err
	}
	err = s.files.each(func(e *entry) (err error) {
		if err = ctx.Err(); err == nil {
			e.sha256, err = e.hash(s.root)
		}
		return err
	})
	if err != nil {
		return nil, "", fault.Inputf("source %s: %w", origin, err)
	}
	return &Tree{Dir: s.root, SHA256: s.files.digest(nil), origin: origin, files: s.files}, ggml, nil
}

func (s *scanner) walk(ctx context.Context, dir string, parents []fs.FileInfo) error {
	full := filepath.Join(s.root, filepath.FromSlash(dir))
	info, err := os.Stat(full)
	if err != nil {
		return err
	}
	same := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
	if dir != "." && (same(s.cache) || slices.ContainsFunc(parents, same)) {
		return nil
	}
	children, err := os.ReadDir(full)
	if err != nil {
		return err
	}
	if dir != "." && isOutput(full, children) {
		return nil
	}
	if s.ignored != nil && (dir == "." || exists(filepath.Join(full, ".git"))) {
		ignored, err := gitIgnored(ctx, full)
		if err != nil {
			s.progress.Printf("files that git ignores in %s count as source, because of %v", full, err)
		}
		for _, name := range ignored {
			s.ignored[path.Join(dir, name)] = true
		}
	}
	for _, child := range children {
		name := path.Join(dir, child.Name())
		if s.ignored[name] || isLitter(child.Name()) || isConfiguration(child.Name()) {
			continue
		}
		if err := s.visit(ctx, name, child, append(parents, info)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (s *scanner) visit(ctx context.Context, name string, found fs.DirEntry, parents []fs.FileInfo) error {
	if strings.Contains(name, "\n") {
		return fmt.Errorf("the name %q holds a line break; rename the file", name)
	}
	info, err := found.Info()
	if err != nil {
		return err
	}
	if kindOf(info.Mode()) == link {
		full := filepath.Join(s.root, filepath.FromSlash(name))
		target, err := os.Readlink(full)
		if err != nil {
			return err
		}
		// A link that leaves the tree would dangle in a copy, or hide changes from the hash: take what it points to.
		leaves := filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target))
		if pointed, err := os.Stat(full); leaves && !s.keepLinks && err == nil {
			info = pointed
		}
	}
	switch {
	case info.IsDir():
		return s.walk(ctx, name, parents)
	case info.Mode().IsRegular(), kindOf(info.Mode()) == link:
		s.files = append(s.files, entry{path: name, kind: kindOf(info.Mode())})
	}
	return nil
}

// isOutput knows a CMake build tree, a release (also one whose index never landed) and an installed release.
func isOutput(dir string, children []fs.DirEntry) bool {
	return slices.ContainsFunc(children, func(child fs.DirEntry) bool {
		name := child.Name()
		if name != bundles.IndexFile && name != bundles.InstalledFile {
			isPart, _ := path.Match("part-*.tgz", name)
			return name == "CMakeCache.txt" || isPart && exists(filepath.Join(dir, ".lock"))
		}
		var index struct{ Format, GGML json.RawMessage }
		data, err := limits.Index.ReadFile(filepath.Join(dir, name))
		return err == nil && json.Unmarshal(data, &index) == nil && index.Format != nil && index.GGML != nil
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
