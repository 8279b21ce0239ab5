package nuget

import (
	"fmt"
	"strconv"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// pkg is one .nupkg file.
type pkg struct {
	id     string
	group  *group
	needs  []string
	pieces []piece
}

// piece is a file, or a stretch of one that is too large for a package.
type piece struct {
	file           *payload
	offset, length int64
	// number counts from 1 in a file that was cut, and is 0 in a whole one.
	number int
}

// path keeps clear of runtimes/RID/native, which .NET would flatten and copy for every platform.
func (p piece) path() string {
	name := "runtimes/" + string(p.file.platform) + "/ggml/" + p.file.Path
	if p.number > 0 {
		name += fmt.Sprintf(".%03d", p.number)
	}
	return name
}

// modified derives a past time from the content. MSBuild takes files of one size and time for the same file, so with
// one fixed time an upgrade could leave an old library in the output.
func (p piece) modified() time.Time {
	n, _ := strconv.ParseInt(p.file.SHA256[:7], 16, 64)
	return time.Date(2000, time.January, 1, 0, 0, int(2*n), 0, time.UTC)
}

func (g *group) whole() []*pkg {
	p := &pkg{id: g.id, group: g, needs: g.needs}
	for _, file := range g.files {
		p.pieces = append(p.pieces, piece{file: file, length: file.Size})
	}
	return []*pkg{p}
}

// split spreads the files over parts that fit even if nothing compresses, and returns last the package that needs them.
func (g *group) split(limit int64) ([]*pkg, error) {
	// A thousandth covers deflate's worst case and a feed's signature; the rest is for the package's own small files.
	room := limit - limit/1000 - 8<<10
	if room < 32<<10 {
		return nil, fault.Inputf("a limit of %s leaves no room in a package; give at least 50 kB", ui.Size(limit))
	}
	top := &pkg{id: g.id, group: g, needs: append([]string{}, g.needs...)}
	var parts []*pkg
	var free int64
	for _, file := range g.files {
		// Its entry in the zip file and its line in the targets file.
		overhead := int64((600+12*len(file.Path))*(1+len(file.aliases)) + 2*len(g.id)*len(file.collisions))
		cut := file.Size+overhead > room
		for offset, number := int64(0), 1; number == 1 || offset < file.Size; number++ {
			// A file that can stay whole starts a new package if it does not fit in this one.
			if !cut && file.Size+overhead > free || free < 2*overhead {
				part := &pkg{id: fmt.Sprintf("%s.Part%d", g.id, len(parts)+1), group: g}
				parts = append(parts, part)
				top.needs = append(top.needs, part.id)
				free = room
			}
			next := piece{file: file, offset: offset, length: min(file.Size-offset, free-overhead)}
			if cut {
				next.number = number
			}
			last := parts[len(parts)-1]
			last.pieces = append(last.pieces, next)
			free -= next.length + overhead
			offset += next.length
		}
	}
	return append(parts, top), nil
}
