package collect

import (
	"io"
	"regexp"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// fileName matches a string that is a library's or a SPIR-V file's name. Windows' libraries hold some as wide strings.
var fileName = regexp.MustCompile(
	`\x00([\w+-][\w.+-]*\.(?:dll|spv|so(?:\.\d+)*))\x00|((?:[\w.+-]\x00)+\.\x00d\x00l\x00l\x00)`,
)

// takeMentioned serves a release that the tables do not describe. It takes each file of the SDK whose name is among a
// library's constants, as that may be opened at run time.
func (g *gathering) takeMentioned(l *library, content io.ReaderAt) error {
	for _, section := range l.file.Sections {
		if section.Name != ".rodata" && section.Name != ".rdata" {
			continue
		}
		constants, err := io.ReadAll(io.NewSectionReader(content, section.Offset, min(section.Size, 64<<20)))
		if err != nil {
			return err
		}
		for match := fileName.FindIndex(constants); match != nil; match = fileName.FindIndex(constants) {
			name := string(slices.DeleteFunc(slices.Clone(constants[match[0]:match[1]]), func(b byte) bool { return b == 0 }))
			// The zero that ends one string is also the one before the next.
			constants = constants[match[1]-1:]
			if len(Wanted(g.request.Platform, []string{name}, g.request.Provided)) == 0 || isSpare(l, name) {
				continue
			}
			opened := vendors.Opened{Opening: recipes.Opening{Data: !inventory.NamedLikeLibrary(name)}, Names: []string{name}}
			if _, err := g.takeOpened(l, opened); err != nil {
				return err
			}
		}
	}
	return nil
}

func isSpare(l *library, name string) bool {
	return slices.ContainsFunc(vendors.OpenedBy(l.name), func(opened vendors.Opened) bool {
		return opened.Necessity == recipes.Spare && base.Globs(opened.Names).Match(name)
	})
}
