package installdir

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// survey reports whether dir holds anything that is not an earlier install's, and refuses to overwrite that or to lie
// beside another ggml.
func survey(dir string, earlier, files map[string]bundles.File) (shared bool, err error) {
	const remedy = "move it away, or install in a folder of its own"
	identical := func(name string) bool {
		path := filepath.Join(dir, name)
		file := files[name]
		target, _ := os.Readlink(path)
		return file.Link != "" && target == file.Link || file.SHA256 != "" && store.Verify(path, file) == nil
	}
	_, absent := os.Lstat(filepath.Join(dir, bundles.InstalledFile))
	if absent == nil && len(readIndex(dir, bundles.InstalledFile).Parts) == 0 {
		return false, fault.Inputf("%s is in the way, and is not the index of an earlier install; %s",
			filepath.Join(dir, bundles.InstalledFile), remedy)
	}
	if len(readIndex(dir, bundles.IndexFile).Parts) > 0 {
		return false, fault.Inputf(
			"%s holds a release, which an install there would hide; install in a folder of its own", dir,
		)
	}
	for name := range files {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil && earlier[name].Path == "" && !identical(name) {
			return false, fault.Inputf("%s is in the way, and no earlier install put it there; %s",
				filepath.Join(dir, name), remedy)
		}
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); isGGMLLibrary(name) && earlier[name].Path == "" && files[name].Path == "" {
			return false, fault.Inputf("%s belongs to another ggml, which must not meet this one; %s",
				filepath.Join(dir, name), remedy)
		}
	}
	folders := map[string]bool{".": true}
	for name := range earlier {
		for ; !folders[name]; name = filepath.Dir(name) {
			folders[name] = true
		}
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, path)
		if err == nil && name != bundles.InstalledFile && earlier[name].Path == "" && (!folders[name] || !entry.IsDir()) {
			shared = true
			return fs.SkipAll
		}
		return nil
	})
	return shared, nil
}

// isGGMLLibrary reports whether a file name is that of one of ggml's libraries or modules.
func isGGMLLibrary(name string) bool {
	name = strings.TrimPrefix(strings.ToLower(name), "lib")
	return (strings.HasPrefix(name, "ggml.") || strings.HasPrefix(name, "ggml-")) &&
		(strings.HasSuffix(name, ".dll") || strings.HasSuffix(name, ".dylib") || strings.HasSuffix(name, ".so") || strings.Contains(name, ".so."))
}

// Same reports whether two names lead to one folder.
func Same(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
