package rules

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
)

// advice tells of a file that the author probably meant the loader to find, and where to get the right one.
func (c *loadContext) advice(l loadedLibrary, need resolve.Need) string {
	if len(need.Refused) > 0 {
		refusal := need.Refused[0]
		if errors.Is(refusal.Err, resolve.ErrWrongTarget) {
			return fmt.Sprintf(" %s is there, but is %v.%s", refusal.Path, refusal.Err, whereToGet(need.Name))
		}
		return fmt.Sprintf(" %s is there, but cannot be read: %v.", refusal.Path, refusal.Err)
	}
	want := path.Base(strings.ReplaceAll(need.Name, `\`, "/"))
	var best *inventory.File
	bestScore := 0
	for _, file := range c.libraries().byStem[looseStem(want)] {
		score := 0
		switch {
		case file == l.file,
			file.Binary != nil && (file.Binary.File.Format != l.File.Format || file.Binary.File.For(l.File.Arch) == nil):
			continue
		case file.Name() == want:
			score = 8
		case strings.EqualFold(file.Name(), want),
			file.Binary != nil && strings.EqualFold(path.Base(file.Binary.File.Name), want):
			score = 6
		default:
			score = 2
		}
		if file.Folder() == l.file.Folder() {
			score++
		}
		if score > bestScore {
			best = file
			bestScore = score
		}
	}
	if best == nil {
		return whereToGet(need.Name)
	}
	if best.Name() == want && best.Link == "" {
		return " " + c.explainMiss(l, need, best, want)
	}
	return " " + c.explainMiss(l, need, best, want) + whereToGet(need.Name)
}

// libraryIndex holds the files, of any origin, that are binaries or are named like libraries.
type libraryIndex struct {
	// byStem has each under the loose stem of its file name and of its own name.
	byStem   map[string][]*inventory.File
	byFolder map[string][]*inventory.File
	programs []*inventory.File
	// exports tests, by folder, for the symbols of the files there and of all programs.
	exports map[string]func(string) bool
}

func (c *loadContext) libraries() *libraryIndex {
	if c.index != nil {
		return c.index
	}
	c.index = &libraryIndex{
		byStem:   map[string][]*inventory.File{},
		byFolder: map[string][]*inventory.File{},
		exports:  map[string]func(string) bool{},
	}
	for _, file := range c.tree.Files() {
		if file.Binary == nil && !inventory.NamedLikeLibrary(file.Path) {
			continue
		}
		stems := []string{looseStem(file.Name())}
		if file.Binary != nil {
			stems = append(stems, looseStem(file.Binary.File.Name))
			c.index.byFolder[file.Folder()] = append(c.index.byFolder[file.Folder()], file)
			if file.Binary.File.Kind == binfile.Program {
				c.index.programs = append(c.index.programs, file)
			}
		}
		for _, key := range slices.Compact(stems) {
			c.index.byStem[key] = append(c.index.byStem[key], file)
		}
	}
	return c.index
}

func (c *loadContext) explainMiss(l loadedLibrary, need resolve.Need, near *inventory.File, want string) string {
	if _, err := c.tree.Find(near.Path, false); err != nil {
		return near.Path + " is there, but is a broken link."
	}
	anchor, _ := resolve.Anchor(need.Name)
	switch {
	case near.Name() != want && (l.File.Format == binfile.ELF || !strings.EqualFold(near.Name(), want)):
		return fmt.Sprintf("%s is there, but the loader asks for exactly %s.", near.Path, want)
	case l.File.Format == binfile.PE:
		return fmt.Sprintf("%s is there, but Windows does not search that folder; move it beside %s.",
			near.Path, l.file.Name())
	case want != need.Name && anchor == "" && !strings.HasPrefix(need.Name, "@rpath/"):
		return fmt.Sprintf(
			"%s is there, but the import names a path; link against a library whose own name is not a path.", near.Path,
		)
	}
	origin := "$ORIGIN"
	if l.File.Format == binfile.MachO {
		origin = "@loader_path"
	}
	return fmt.Sprintf("%s is there, but in a folder that is not searched; give %s the search path %s.",
		near.Path, l.file.Name(), strings.TrimSuffix(origin+"/"+relative(path.Dir(l.Path), near.Folder()), "/."))
}

// relative returns the way from one folder of a tree to another.
func relative(from, to string) string {
	up := ""
	for from != path.Dir(from) && from != to && !strings.HasPrefix(to, from+"/") {
		from = path.Dir(from)
		up = up + "../"
	}
	if from != "." {
		to = strings.TrimPrefix(to, from)
	}
	return path.Clean("./" + up + to)
}

var trailingVersion = regexp.MustCompile(`(64)?[-_]?[0-9]*$`)

// looseStem also drops the versions that Windows libraries carry, as in cublas64_12.dll and sycl7.dll.
func looseStem(name string) string { return trailingVersion.ReplaceAllString(stem(name), "") }
