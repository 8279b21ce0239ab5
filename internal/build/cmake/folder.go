package cmake

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// chooseFolder gives the tree one folder for each project and set of tools. It is kept across changes of options,
// sources, ggml's version and the release's name, so that Ninja compiles only what they touch.
func (t *Tree) chooseFolder() {
	folder := func(product string) string {
		id := fsutil.HashBytes(
			[]byte(product + t.Compiler.Identity + t.SDK.Identity + t.portable(strings.Join(t.Compiler.CXX, " "))),
		)
		return filepath.Join(t.cache, "work", strings.ReplaceAll(t.Name, "/", "-")+"-"+id[:8])
	}
	t.Dir = folder("")
	t.keyedDir = folder(t.source.Version)
	if t.source.GGMLDir != "." {
		// A file that cannot be read fails the build later, with a better message.
		project, _ := t.source.Project()
		t.Dir = folder("in " + project.Name)
		t.keyedDir = folder(t.source.Version + " in " + t.config.Name)
	}
	if _, err := os.Stat(t.keyedDir); err == nil {
		t.Dir = t.keyedDir
	}
}

// keyText spells a setting as a part's key holds it.
func (t *Tree) keyText(text string) string {
	text = t.portable(text)
	for tree := t; tree != nil; tree = tree.Generator {
		text = strings.ReplaceAll(text, filepath.Base(tree.Dir), filepath.Base(tree.keyedDir))
	}
	return text
}

// portable takes the cache's own place out of text, so that two machines agree on a key.
func (t *Tree) portable(text string) string {
	return strings.NewReplacer(t.cache, "$CACHE", genexText(t.cache), "$CACHE").Replace(text)
}

// mirrorSource copies the source into the tree. Ninja cannot tell that a new header hides another, so the namesakes
// of new files are marked as changed.
func (t *Tree) mirrorSource() error {
	added := map[string]bool{}
	namesakes := map[string][]string{}
	for _, name := range t.source.Files() {
		file := filepath.Join(t.sourceDir(), name)
		if _, err := os.Lstat(file); err != nil {
			added[path.Base(name)] = true
		} else {
			namesakes[path.Base(name)] = append(namesakes[path.Base(name)], file)
		}
	}
	for name := range added {
		for _, file := range namesakes[name] {
			// A link to nowhere has no time to set.
			_ = os.Chtimes(file, time.Time{}, time.Now())
		}
	}
	return t.source.Mirror(t.sourceDir())
}
