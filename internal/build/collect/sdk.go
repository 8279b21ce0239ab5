package collect

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// usualFolders are where vendors, distributions, conda and wheels keep libraries, best first.
var usualFolders = strings.Fields(
	`. lib lib64 lib/*-linux-gnu targets/*/lib bin bin/x64 Library/bin */latest/lib */latest/bin`,
)

// passedOver are folders whose libraries only look right: link stubs, a driver's copies, debug and test builds.
var passedOver = []string{
	"stubs",
	"compat",
	"debug",
	"debug_nonredist",
	"onecore",
	"vc14_uwp",
	"vc14_uwd",
	"asan",
	"include",
	".git",
}

// sdk finds files by name in a set of folders, and nowhere else.
type sdk struct {
	roots []string
	// ignoreCase is set where the platform's loader does.
	ignoreCase bool
	usual      []string
	rest       []string
	walked     bool
	listings   map[string][]string
}

func newSDK(roots []string, ignoreCase bool) *sdk {
	s := &sdk{roots: roots, ignoreCase: ignoreCase, listings: map[string][]string{}}
	for _, root := range roots {
		for _, pattern := range usualFolders {
			s.usual = append(s.usual, glob(root, pattern)...)
		}
	}
	return s
}

func glob(dir, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(toolchains.EscapeGlob(dir), filepath.FromSlash(pattern)))
	return paths
}

// find returns the files that match a name or glob and that accept takes, from the first folder that has any.
// near is tried first, so that a library meets those of its own version.
func (s *sdk) find(pattern string, near []string, accept func(path string) bool) []string {
	if found := s.findIn(slices.Concat(near, s.usual), pattern, accept); len(found) > 0 {
		return found
	}
	return s.findIn(s.otherFolders(), pattern, accept)
}

func (s *sdk) findIn(folders []string, pattern string, accept func(path string) bool) []string {
	for _, folder := range folders {
		var found []string
		for _, name := range s.list(folder) {
			if file := filepath.Join(folder, name); s.matches(pattern, name) && accept(file) {
				found = append(found, file)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func (s *sdk) matches(pattern, name string) bool {
	matched, _ := path.Match(s.key(pattern), s.key(name))
	return matched
}

// key is alike for all names that mean one file.
func (s *sdk) key(name string) string {
	if s.ignoreCase {
		return strings.ToLower(name)
	}
	return name
}

func (s *sdk) list(folder string) []string {
	names, ok := s.listings[folder]
	if !ok {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if !entry.IsDir() {
				names = append(names, entry.Name())
			}
		}
		s.listings[folder] = names
	}
	return names
}

// otherFolders lists every folder that holds a library, shallowest first. It is slow in a root such as /usr.
func (s *sdk) otherFolders() []string {
	if s.walked {
		return s.rest
	}
	s.walked = true
	for _, root := range s.roots {
		var folders []string
		_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return fs.SkipDir
			case entry.IsDir() && slices.Contains(passedOver, strings.ToLower(entry.Name())):
				return fs.SkipDir
			case inventory.NamedLikeLibrary(name):
				folders = append(folders, filepath.Join(root, filepath.FromSlash(path.Dir(name))))
			}
			return nil
		})
		depth := func(folder string) int { return strings.Count(folder, string(filepath.Separator)) }
		slices.SortStableFunc(folders, func(a, b string) int { return depth(a) - depth(b) })
		s.rest = append(s.rest, slices.Compact(folders)...)
	}
	return s.rest
}

// rootOf returns the SDK folder that a path lies in, or "".
func (s *sdk) rootOf(file string) string {
	for _, root := range s.roots {
		if inside, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(inside) {
			return root
		}
	}
	return ""
}

// DistributionFolders returns where this machine keeps the libraries of a platform, if it is such a machine.
func DistributionFolders(platform matrix.Platform) []string {
	if runtime.GOOS != "linux" || platform != matrix.LinuxX64 {
		return nil
	}
	return []string{"/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"}
}
