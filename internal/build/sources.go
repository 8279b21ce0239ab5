package build

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// sourceDigest hashes the files that a job can read, so that editing one backend rebuilds no other.
func (b *Builder) sourceDigest(tree *source.Tree, j *cmake.Tree) (string, error) {
	if j.IsProject {
		shared, err := b.sourceDigest(tree, &cmake.Tree{})
		return shared + tree.Digest(outsideBackends(tree)), err
	}
	inputs := cache.Inputs{
		"digest of": strings.Join(ownFolders(j), " "),
		"tree":      tree.SHA256,
		"ggmlpack":  cache.SelfHash(),
	}
	digest, _, err := cache.Remember(b.parts, inputs, func(string) (string, error) {
		reads, err := sourcesOf(tree, j)
		return tree.Digest(reads), err
	})
	return digest, err
}

// sourcesOf returns a test for the files that a job can read.
func sourcesOf(tree *source.Tree, j *cmake.Tree) (func(name string) bool, error) {
	read, err := filesRead(tree, ownFolders(j))
	ofProject := outsideBackends(tree)
	return func(name string) bool { return read[name] || j.IsProject && ofProject(name) }, err
}

func ownFolders(j *cmake.Tree) []string {
	return append([]string{"ggml-" + j.Family}, j.Module.SourceDirs...)
}

func outsideBackends(tree *source.Tree) func(name string) bool {
	backends := path.Join(tree.GGMLDir, "src", "ggml-*", "*")
	return func(name string) bool { return !under(backends, name) }
}

// under reports whether name, or a folder above it, matches the glob.
func under(pattern, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if ok, _ := path.Match(pattern, name); ok {
			return true
		}
	}
	return false
}

var includeLine = regexp.MustCompile(`(?m)^\s*#\s*include\s*["<]([^">]+)[">]`)

// filesRead returns the build files, ggml's shared sources, the job's own folders, and whatever those include from elsewhere.
func filesRead(tree *source.Tree, own []string) (map[string]bool, error) {
	read := map[string]bool{}
	var pending []string
	byName := map[string][]string{}
	for _, name := range tree.Files() {
		byName[path.Base(name)] = append(byName[path.Base(name)], name)
		if belongs(tree.GGMLDir, name, own) {
			read[name] = true
			pending = append(pending, name)
		}
	}
	src := path.Join(tree.GGMLDir, "src")
	for len(pending) > 0 {
		name := pending[0]
		pending = pending[1:]
		text, err := tree.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for _, match := range includeLine.FindAllSubmatch(text, -1) {
			included := string(match[1])
			for _, candidate := range byName[path.Base(included)] {
				reachable := candidate == path.Join(path.Dir(name), included) || candidate == path.Join(src, included) ||
					candidate == path.Clean(included)
				if reachable && !read[candidate] {
					read[candidate] = true
					pending = append(pending, candidate)
				}
			}
		}
	}
	return read, nil
}

func belongs(ggmlDir, name string, own []string) bool {
	inside := name
	inGGML := ggmlDir == "."
	if !inGGML {
		inside, inGGML = strings.CutPrefix(name, ggmlDir+"/")
	}
	if !inGGML {
		// A project sets definitions for ggml in its build files. Its code is no input of ggml's parts.
		return path.Base(name) == "CMakeLists.txt" || path.Ext(name) == ".cmake"
	}
	folders := strings.Split(path.Dir(inside), "/")
	if slices.Contains([]string{"examples", "tests", "docs", "ci", "scripts", ".github"}, folders[0]) ||
		path.Ext(inside) == ".md" {
		return false
	}
	otherBackend := len(folders) > 1 && folders[0] == "src" && strings.HasPrefix(folders[1], "ggml-") &&
		!slices.Contains(own, folders[1])
	return !otherBackend
}
