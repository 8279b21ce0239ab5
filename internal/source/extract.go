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

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// maxTreeSize stops an archive that would fill the disk. ggml is some 30 MB.
const maxTreeSize = 8e9

// extractor writes an archive's members under dir. Links are made last, so nothing is ever written through one.
type extractor struct {
	dir   string
	files map[string]entry
	links links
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
	x.room = limited.N
	if x.room == 0 {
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
	for name := range x.links {
		if files.hasFolder(name) {
			return nil, fmt.Errorf("%s is both a link and a folder", name)
		}
	}
	if err := x.links.confine(top); err != nil {
		return nil, err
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
