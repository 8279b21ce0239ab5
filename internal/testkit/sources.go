package testkit

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// Sources returns the text of the repository's files that have one of the extensions, by path.
// It leaves out test data, and what builds leave behind.
func Sources(t testing.TB, extensions ...string) map[string]string {
	t.Helper()
	root := os.DirFS(Root())
	texts := map[string]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && isNotSource(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains(extensions, path.Ext(name)):
			return nil
		}
		text, err := fs.ReadFile(root, name)
		texts[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func isNotSource(folder string) bool {
	return strings.HasPrefix(folder, ".") ||
		slices.Contains([]string{"testdata", "node_modules", "dist", "packages"}, folder)
}
