package collect

import (
	"debug/elf"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// canDetach reports whether a library imports one that only serves functions which the module does not call.
func (g *gathering) canDetach(user *library, imported string) bool {
	for _, opened := range vendors.OpenedBy(user.name) {
		if opened.Behind != "" && base.Globs(opened.Names).Match(imported) && user.file.Format == binfile.ELF {
			behind := regexp.MustCompile(opened.Behind)
			return !slices.ContainsFunc(g.request.Calls, func(s binfile.Symbol) bool { return behind.MatchString(s.Name) })
		}
	}
	return false
}

// detach lets the bundle's copy of a library load without one of its imports. A library of empty functions in that
// one's place would also be given to the application, if it asked for the real one later.
func (g *gathering) detach(l *library, imported string) error {
	file, err := elf.Open(l.found)
	if err != nil {
		return err
	}
	defer file.Close()
	dropped, dropErr := dropImport(file, imported)
	weakened, weakenErr := weakenSymbols(file, libraryStem.FindStringSubmatch(imported)[1])
	if err := errors.Join(dropErr, weakenErr); err != nil {
		return fmt.Errorf("%s cannot be freed of %s: %w", l.found, imported, err)
	}
	g.edits[l.name] = slices.Concat(g.edits[l.name], dropped, weakened)
	return nil
}

// dropImport moves the rest of the dynamic section up over one entry.
func dropImport(file *elf.File, imported string) ([]edit, error) {
	const entrySize = 16
	names, err := file.ImportedLibraries()
	section := file.SectionByType(elf.SHT_DYNAMIC)
	if err != nil || section == nil || file.Class != elf.ELFCLASS64 {
		return nil, errors.Join(err, errors.New("it has no 64-bit dynamic section"))
	}
	entries, err := section.Data()
	if err != nil {
		return nil, err
	}
	for at := 0; at+entrySize <= len(entries) && len(names) > 0; at += entrySize {
		if elf.DynTag(file.ByteOrder.Uint64(entries[at:])) != elf.DT_NEEDED {
			continue
		}
		if names[0] == imported {
			return []edit{{int64(section.Offset) + int64(at), entries[at+entrySize:]}}, nil
		}
		names = names[1:]
	}
	return nil, errors.New("its dynamic section does not name it")
}

// weakenSymbols lets the undefined symbols that have stem in their names stay undefined.
func weakenSymbols(file *elf.File, stem string) ([]edit, error) {
	const infoField = 4
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	table := int64(file.SectionByType(elf.SHT_DYNSYM).Offset)
	var edits []edit
	for i, symbol := range symbols {
		if symbol.Section != elf.SHN_UNDEF || !strings.Contains(symbol.Name, stem) {
			continue
		}
		if symbol.Library != "" {
			return nil, fmt.Errorf("it asks for a version of %s", symbol.Name)
		}
		// The list leaves out the table's first entry.
		offset := table + int64(i+1)*elf.Sym64Size + infoField
		edits = append(edits, edit{offset, []byte{elf.ST_INFO(elf.STB_WEAK, elf.ST_TYPE(symbol.Info))}})
	}
	return edits, nil
}
