package rules

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
)

func checkWindows(out *findings, l loadedLibrary) {
	file := l.File
	stale := len(l.file.StaleSignatures) > 0
	switch {
	case file.MustBeSigned && (stale || file.Signature.Size == 0):
		out.flag(RuleCodeSignature, l.file.Path, l.file.Name(),
			"%s was linked with /INTEGRITYCHECK, so Windows loads it only with a valid signature, and it has none. "+
				"Sign it after its last change.",
			l.file.Path)
	case stale:
		finding := out.flag(RuleCodeSignature, l.file.Path, l.file.Name(),
			"%s was changed after it was signed, so Windows takes it for unsigned. Sign it after its last change.",
			l.file.Path)
		finding.Cause = "stale"
		finding.Severity = Warning
	}
	if file.Executable && inventory.NamedLikeLibrary(l.file.Path) {
		out.refuse(l, "program",
			"it is a program, not a library, so its own imports would not be filled in. Link it with /DLL or -shared")
	}
	if file.FixedAddress && file.Kind == binfile.Library {
		finding := out.flag(RuleUnloadableFile, l.file.Path, "fixed-address",
			"%s has no relocations, so it loads only while its one address is free. Link it without /FIXED.",
			l.file.Path)
		finding.Severity = Warning
	}
}

// checkUnsigned tells of the DLLs that Smart App Control blocks, in a folder whose program is signed to get past it.
func checkUnsigned(s subject, out *findings) {
	for _, folder := range byFolder(s.files.binaries) {
		i := slices.IndexFunc(folder, func(f *inventory.File) bool {
			binary := f.Binary.File
			return binary.Format == binfile.PE && binary.Kind == binfile.Program && binary.Signature.Size > 0
		})
		for _, file := range folder {
			if binary := file.Binary.File; i >= 0 && binary.Format == binfile.PE && binary.Kind == binfile.Library &&
				binary.Signature.Size == 0 {
				flagUnsigned(out, file, folder[i].Path)
			}
		}
	}
}

// checkUnsignedImports is checkUnsigned for one program and what it loads.
func checkUnsignedImports(s subject, out *findings) {
	for _, l := range s.loaded.all {
		if program := l.process.Loaded[0]; l.AtStart && l.File.Format == binfile.PE && program.File.Signature.Size > 0 &&
			l.File.Signature.Size == 0 {
			flagUnsigned(out, l.file, program.Path)
		}
	}
}

func flagUnsigned(out *findings, file *inventory.File, program string) {
	finding := out.flag(RuleCodeSignature, file.Path, file.Name(),
		"%s is not signed, though %s is. Smart App Control and App Control for Business block it. Sign every DLL.",
		file.Path, program)
	finding.Cause = "unsigned"
	finding.Severity = Warning
}
