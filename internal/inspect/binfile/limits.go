package binfile

import "slices"

// checkLimits refuses what would make later work on the file slow, though it was quick to read.
func (r *reader) checkLimits(file *File) {
	var total int64
	for _, section := range file.Sections {
		total += section.Size
	}
	paths := slices.Concat(file.ImportNames(), file.RPath, file.RunPath, []string{file.Name, file.Interpreter})
	switch {
	case total > 4*r.source.Size():
		r.fail("its sections overlap")
	case len(file.RPath)+len(file.RunPath) > maxImports:
		r.fail("it has more than the limit of %d search paths", maxImports)
	case slices.ContainsFunc(paths, func(path string) bool { return len(path) > maxPath }):
		r.fail("a name in it is longer than the limit of %d bytes", maxPath)
	}
}

// Footprint estimates the memory that the file takes, together with an audit's findings about it.
// An export counts only as the hashes that are kept of it.
func (f *File) Footprint() int64 {
	const exportBytes, findingBytes = 20, 1024
	total := 0
	for _, slice := range f.Slices() {
		total += int(sectionBytes) * (len(slice.Sections) + len(slice.Segments))
		for _, section := range slice.Sections {
			total += len(section.Name)
		}
		for _, symbol := range slice.Exports {
			total += exportBytes
			if symbol.Forward != "" {
				total += int(symbolBytes) + len(symbol.Name) + len(symbol.Forward)
			}
		}
		for _, symbol := range slice.Undefined {
			total += int(symbolBytes) + len(symbol.Name) + len(symbol.Version)
		}
		versions := slices.Clone(slice.Versions)
		for _, imported := range slice.Imports {
			versions = append(versions, imported.Versions...)
		}
		for _, version := range versions {
			total += int(symbolBytes) + len(version)
		}
		for _, path := range slices.Concat(slice.ImportNames(), slice.RPath, slice.RunPath) {
			total += findingBytes + 4*len(path)
		}
		total += len(slice.Name) + len(slice.Interpreter)
	}
	return int64(total)
}
