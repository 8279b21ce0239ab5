package plan

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// treeInputs lists what decides all of a tree's parts, which are of this kind.
func treeInputs(memo cache.Parts, spec *cmake.Spec, kind bundles.Kind) (cache.Inputs, error) {
	digest, err := sourceDigest(memo, spec)
	if err != nil {
		return nil, err
	}
	if kind == bundles.KindProject {
		digest += spec.Source.Digest(outsideBackends(spec.Source))
	}
	inputs := maps.Clone(spec.Inputs)
	inputs["source"] = digest
	if spec.Generator != nil {
		generated, err := treeInputs(memo, spec.Generator, kind)
		if err != nil {
			return nil, err
		}
		inputs["generated sources"] = string(generated.Key())
	}
	return inputs, nil
}

// sourceDigest hashes the files of ggml that a tree can read, so that editing one backend rebuilds no other.
func sourceDigest(memo cache.Parts, spec *cmake.Spec) (string, error) {
	tree := spec.Source
	own := OwnFolders(spec)
	inputs := cache.Inputs{"digest of": strings.Join(own, " "), "tree": tree.SHA256, "ggmlpack": cache.SelfHash()}
	digest, _, err := cache.Remember(memo, inputs, func(string) (string, error) {
		read, err := filesRead(tree, own)
		return tree.Digest(func(name string) bool { return read[name] }), err
	})
	return digest, err
}

// SourceHashes returns the hash of each source file that is in the keys of the job's parts.
func (j *Job) SourceHashes() (map[string]string, error) {
	tree := j.Spec.Source
	read, err := filesRead(tree, OwnFolders(j.Spec))
	if err != nil {
		return nil, err
	}
	isProject := j.Kind() == bundles.KindProject
	ofProject := outsideBackends(tree)
	return tree.Hashes(func(name string) bool { return read[name] || isProject && ofProject(name) }), nil
}

// OwnFolders names the folders under ggml's src that a module is compiled from.
func OwnFolders(spec *cmake.Spec) []string {
	return append([]string{"ggml-" + spec.Family}, spec.Module.SourceDirs...)
}

func outsideBackends(tree *source.Tree) func(name string) bool {
	inBackend := path.Join(tree.GGMLDir, "src", "ggml-*", "*")
	return func(name string) bool { return !under(inBackend, name) }
}

func matchesGlob(pattern, name string) bool {
	ok, _ := path.Match(pattern, name)
	return ok
}

// under reports whether name, or a folder above it, matches the glob.
func under(pattern, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if matchesGlob(pattern, name) {
			return true
		}
	}
	return false
}

var includeLine = regexp.MustCompile(`^#\s*include\s*["<]([^">]+)[">]`)

// includes returns the names that a file includes. Going by lines is many times faster than one search of the text.
func includes(text []byte) []string {
	var names []string
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if !bytes.HasPrefix(line, []byte("#")) {
			continue
		}
		if match := includeLine.FindSubmatch(line); match != nil {
			names = append(names, string(match[1]))
		}
	}
	return names
}

// filesRead returns the build files, ggml's shared sources, the job's own folders, and whatever those include
// from elsewhere.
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
		for _, included := range includes(text) {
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
