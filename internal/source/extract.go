package source

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/ui"
)

// maxTreeSize stops an archive that would fill the disk. ggml is some 30 MB.
const maxTreeSize = 8e9

// extractor writes an archive's members under dir. Links are made last, so nothing is ever written through one.
type extractor struct {
	dir   string
	files map[string]entry
	links map[string]string
	room  int64
}

func (x *extractor) add(name string, kind kind, content io.Reader) error {
	clean, err := localPath(name)
	if err != nil || slices.ContainsFunc(strings.Split(clean, "/"), isLitter) || isConfiguration(path.Base(clean)) {
		return err
	}
	// As in tar, a later member replaces an earlier one.
	if earlier, found := x.files[clean]; found {
		os.Remove(earlier.in(x.dir))
		delete(x.links, clean)
	}
	e := entry{path: clean, kind: kind}
	limited := &io.LimitedReader{R: content, N: x.room}
	if kind == link {
		var target []byte
		target, err = io.ReadAll(io.LimitReader(limited, 4096))
		x.links[clean] = string(target)
	} else {
		e.sha256, err = e.create(x.dir, limited)
	}
	if x.room = limited.N; x.room == 0 {
		return fmt.Errorf("it holds more than %s, which is too much for a source tree", ui.Size(maxTreeSize))
	}
	x.files[clean] = e
	return err
}

// addCopy stands in for a hard link.
func (x *extractor) addCopy(name, of string) error {
	original, found := x.files[path.Clean(of)]
	if !found || original.kind == link {
		if slices.ContainsFunc(strings.Split(name, "/"), isLitter) {
			return nil
		}
		return fmt.Errorf("%s is a hard link to %s, which is not a file of the archive", name, of)
	}
	content, err := original.open(x.dir)
	if err != nil {
		return err
	}
	defer content.Close()
	return x.add(name, original.kind, content)
}

func (x *extractor) finish() (*Tree, error) {
	files := manifest(slices.Collect(maps.Values(x.files)))
	files.sort()
	top := topFolder(files)
	for name, target := range x.links {
		if files.hasFolder(name) {
			return nil, fmt.Errorf("%s is both a link and a folder", name)
		}
		if !staysInside(x.links, top, name) {
			return nil, fmt.Errorf("%s is a link to %s, which leads out of the tree", name, target)
		}
	}
	for i, e := range files {
		if e.kind == link {
			sum, err := e.create(x.dir, strings.NewReader(x.links[e.path]))
			if err != nil {
				return nil, err
			}
			files[i].sha256 = sum
		}
	}
	files = files.under(top)
	return &Tree{Dir: filepath.Join(x.dir, filepath.FromSlash(top)), SHA256: files.digest(nil), files: files}, nil
}

// topFolder returns the deepest folder that holds all of the files.
func topFolder(files manifest) string {
	if len(files) == 0 {
		return "."
	}
	top := path.Dir(files[0].path)
	for top != "." && !strings.HasPrefix(files[len(files)-1].path, top+"/") {
		top = path.Dir(top)
	}
	return top
}

// staysInside follows the link at name step by step, through other links, and reports whether it never leaves top.
func staysInside(links map[string]string, top, name string) bool {
	at, steps := path.Dir(name), []string{path.Base(name)}
	for followed := 0; len(steps) > 0; {
		step := steps[0]
		if steps = steps[1:]; step == ".." && at == top {
			return false
		}
		target, isLink := links[path.Join(at, step)]
		if !isLink {
			at = path.Join(at, step)
			continue
		}
		if followed++; followed > 40 || path.IsAbs(target) || strings.ContainsAny(target, `\:`) {
			return false
		}
		steps = append(strings.Split(target, "/"), steps...)
	}
	return true
}

// localPath cleans a name from an archive or a patch, which must stay inside the tree.
func localPath(name string) (string, error) {
	clean := path.Clean(name)
	if clean == "." || !filepath.IsLocal(clean) || strings.ContainsAny(clean, "\\\n\x00") {
		return "", fmt.Errorf("%q is not a path inside the tree", name)
	}
	return clean, nil
}

// isLitter knows the files and folders that git and macOS leave in a tree.
func isLitter(name string) bool {
	return name == ".git" || name == ".DS_Store" || name == "__MACOSX" || strings.HasPrefix(name, "._")
}

// isConfiguration knows ggmlpack's own file, whose settings reach the build by another way.
func isConfiguration(name string) bool { return name == "ggmlpack.yaml" || name == "ggmlpack.yml" }
