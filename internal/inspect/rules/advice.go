package rules

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
)

// advice tells of a file that the author probably meant the loader to find, and where to get the right one.
func (c *contents) advice(l loadedLibrary, need resolve.Need) string {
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
		case file == l.file, file.Binary != nil && !loadsWith(file, l.File):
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

func (c *contents) explainMiss(l loadedLibrary, need resolve.Need, near *inventory.File, want string) string {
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
			"%s is there, but the import names a path; link against a library whose own name is not a path.", near.Path)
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
	up := 0
	for from != path.Dir(from) && from != to && !strings.HasPrefix(to, from+"/") {
		from = path.Dir(from)
		up++
	}
	if from != "." {
		to = strings.TrimPrefix(to, from)
	}
	return path.Clean("./" + strings.Repeat("../", up) + to)
}
