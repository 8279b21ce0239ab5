package source

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// recordHeader starts a record. A record of another format is a miss.
const recordHeader = "ggmlpack source 1"

// treeCache keeps each tree once, in trees/HASH. A record in records/ says which tree a key gave and lists its files.
// The tree lands before its record, and a damaged record is a miss.
type treeCache struct {
	dir      string
	progress *ui.Progress
}

// tree returns the tree that key names. On a miss it calls produce with an empty work folder, in one process at a time.
func (s treeCache) tree(
	ctx context.Context,
	origin, key string,
	produce func(work string) (*Tree, error),
) (*Tree, error) {
	id := fsutil.HashBytes([]byte(key))[:32]
	tree := s.read(id)
	if tree == nil {
		var err error
		if tree, err = s.fill(ctx, origin, id, produce, func(*Tree) bool { return true }); err != nil {
			return nil, err
		}
	}
	tree.origin = origin
	tree.repair = func() error {
		_, err := s.fill(ctx, origin, id, produce, func(cached *Tree) bool {
			intact := cached.files.verify(cached.Dir) == nil
			if !intact {
				s.progress.Printf("the cached copy of %s is damaged; getting it again", origin)
			}
			return intact
		})
		return err
	}
	return tree, nil
}

// fill produces and stores the tree, unless another process has meanwhile stored one that will do.
func (s treeCache) fill(
	ctx context.Context,
	origin, id string,
	produce func(work string) (*Tree, error),
	willDo func(*Tree) bool,
) (*Tree, error) {
	work, release, err := s.workFolder(ctx, origin, id)
	if err != nil {
		return nil, err
	}
	defer release()
	if tree := s.read(id); tree != nil && willDo(tree) {
		return tree, nil
	}
	tree, err := produce(work)
	if err != nil {
		return nil, err
	}
	if err := s.keep(ctx, tree); err != nil {
		return nil, err
	}
	var record strings.Builder
	fmt.Fprintf(&record, "%s\n%s\n%s\n",
		recordHeader, tree.SHA256, strings.TrimSuffix(tree.Commit+" "+tree.History.Commit, " "))
	for _, e := range tree.files {
		fmt.Fprintf(&record, "%s %c %s\n", e.sha256, e.kind, e.path)
	}
	return tree, fsutil.WriteFile(filepath.Join(s.dir, "records", id), []byte(record.String()))
}

// workFolder returns an empty folder that is the caller's until release. Its fixed name lets it replace what a killed run left.
func (s treeCache) workFolder(ctx context.Context, origin, id string) (dir string, release func(), err error) {
	unlock, err := fsutil.Lock(ctx, filepath.Join(s.dir, "locks", id), func() {
		s.progress.Printf("waiting for another ggmlpack that is getting %s", origin)
	})
	if err != nil {
		return "", nil, err
	}
	dir, err = filepath.Abs(filepath.Join(s.dir, fsutil.TempPrefix+id))
	if err == nil {
		os.RemoveAll(dir)
		err = os.Mkdir(dir, 0o755)
	}
	if err != nil {
		unlock()
		return "", nil, err
	}
	return dir, func() {
		os.RemoveAll(dir)
		unlock()
	}, nil
}

// keep moves a new tree to its place. One that is already there is mended file by file, since others may be reading it.
func (s treeCache) keep(ctx context.Context, tree *Tree) error {
	unlock, err := fsutil.Lock(ctx, filepath.Join(s.dir, "locks", tree.SHA256), nil)
	if err != nil {
		return err
	}
	defer unlock()
	from := tree.Dir
	tree.Dir = s.treeDir(tree.SHA256)
	if err := os.MkdirAll(filepath.Dir(tree.Dir), 0o755); err != nil {
		return err
	}
	fsutil.MarkUsed(tree.Dir)
	if fsutil.Rename(from, tree.Dir) == nil {
		return nil
	}
	return tree.files.mirror(from, tree.Dir)
}

func (s treeCache) treeDir(sha256 string) string { return filepath.Join(s.dir, "trees", sha256[:32]) }

func (s treeCache) read(id string) *Tree {
	fsutil.MarkUsed(filepath.Join(s.dir, "records", id))
	record, err := os.ReadFile(filepath.Join(s.dir, "records", id))
	lines := strings.Split(strings.TrimSuffix(string(record), "\n"), "\n")
	if err != nil || len(lines) < 3 || lines[0] != recordHeader {
		return nil
	}
	tree := &Tree{SHA256: lines[1], files: make(manifest, 0, len(lines))}
	tree.Commit, tree.History.Commit, _ = strings.Cut(lines[2], " ")
	for _, line := range lines[3:] {
		const sum = 64
		if len(line) <= sum+3 {
			return nil
		}
		tree.files = append(tree.files, entry{path: line[sum+3:], sha256: line[:sum], kind: kind(line[sum+1])})
	}
	if tree.files.digest(nil) != tree.SHA256 {
		return nil
	}
	tree.Dir = s.treeDir(tree.SHA256)
	fsutil.MarkUsed(tree.Dir)
	if _, err := os.Stat(tree.Dir); err != nil {
		return nil
	}
	return tree
}
