package cache

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// area is one kind of entry in the cache. The cache's folder may hold the user's own files too, so an entry counts as
// ours only if it has both the name and the proof. Whoever reads an entry calls [fsutil.MarkUsed] first.
type area struct {
	folder string
	// name is a regular expression for an entry's whole name.
	name string
	// proof is a glob, from the folder, for a file that ggmlpack writes with each entry.
	// NAME stands for the entry's name.
	proof string
	// unmarked is set where another program reads the entries. They go only while no build runs.
	unmarked bool
}

const hash32 = "[0-9a-f]{32}"

// areas are in the order of giving them up: parts are small and cost the most to make again.
var areas = []area{
	{folder: "budget"},
	{folder: "work", name: `[\w+-]+-[0-9a-f]{8}`, proof: "NAME.lock"},
	{folder: "work", name: "zig", proof: "NAME/h/" + strings.Repeat("[0-9a-f]", 32) + ".txt", unmarked: true},
	{folder: "work", name: "go", proof: "NAME/build/README", unmarked: true},
	{folder: "emulate", name: "[0-9a-f]{12}", proof: "NAME/runner-*.lock"},
	{folder: "emulate", name: "wine(-arm64|-[0-9a-f]{12})?", proof: "NAME.lock"},
	{folder: "toolchains", name: `[\w.+-]+-[0-9a-f]{16}`, proof: "NAME.lock"},
	{folder: "source"},
	{folder: "source/trees", name: hash32, proof: "../locks/NAME*"},
	{folder: "source/records", name: hash32, proof: "../locks/NAME"},
	{folder: "objects", name: "ccache", proof: "NAME/ggmlpack.conf"},
	{folder: "parts", name: hash32, proof: "NAME/" + EntryFile},
}

// item is an entry of an area, or a temporary in its folder.
type item struct {
	path     string
	unmarked bool
	used     time.Time
	size     int64
}

// list returns all that ggmlpack made under root: by area, and in each the least recently used first.
func list(root string) []item {
	var items []item
	for i, a := range areas {
		ours := regexp.MustCompile("^(?:" + a.name + ")$")
		first := len(items)
		takesTemporaries := i == slices.IndexFunc(areas, func(other area) bool { return other.folder == a.folder })
		// An area that cannot be read has nothing that we could remove.
		children, _ := os.ReadDir(filepath.Join(root, a.folder))
		for _, child := range children {
			var proofs []string
			if ours.MatchString(child.Name()) {
				proofs, _ = fs.Glob(os.DirFS(root), path.Join(a.folder, strings.ReplaceAll(a.proof, "NAME", child.Name())))
			}
			temporary := takesTemporaries && strings.HasPrefix(child.Name(), fsutil.TempPrefix)
			if len(proofs) == 0 && !temporary {
				continue
			}
			if info, err := child.Info(); err == nil {
				found := filepath.Join(root, a.folder, child.Name())
				items = append(items, item{path: found, unmarked: a.unmarked, used: info.ModTime(), size: fsutil.SizeOf(found)})
			}
		}
		slices.SortFunc(items[first:], func(a, b item) int { return a.used.Compare(b.used) })
	}
	return items
}
