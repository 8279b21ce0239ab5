package binfile

import (
	"cmp"
	"debug/pe"
)

// checkHeader notes what the PE format demands of an image's header, and where a signature lies.
func (p *peFile) checkHeader(header, optional record, optionalAt, directoriesAt uint64) {
	flags := header.u16(22)
	dllFlags := optional.u16(70)
	p.file.Executable = flags&pe.IMAGE_FILE_DLL == 0
	p.file.FixedAddress = flags&pe.IMAGE_FILE_RELOCS_STRIPPED != 0
	p.file.MustBeSigned = dllFlags&pe.IMAGE_DLLCHARACTERISTICS_FORCE_INTEGRITY != 0
	p.file.Checksum = int64(optionalAt + 64)
	p.file.SignatureEntry = int64(optionalAt + directoriesAt + 8*pe.IMAGE_DIRECTORY_ENTRY_SECURITY)
	// The certificate table is the one directory that is placed by file offset.
	if signature := p.directories[pe.IMAGE_DIRECTORY_ENTRY_SECURITY]; signature.size > 0 &&
		p.holds("the signature", signature.address, signature.size) {
		p.file.Signature = Section{Offset: int64(signature.address), Size: int64(signature.size)}
	}
	switch {
	case flags&pe.IMAGE_FILE_EXECUTABLE_IMAGE == 0:
		p.file.Malformed = "its linker did not mark it as complete"
	case p.file.Arch == "arm64" && dllFlags&pe.IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE == 0:
		p.file.Malformed = "it lacks the flag for address randomisation, which Windows on Arm requires"
	case p.file.Executable && optional.u16(48) > 10:
		p.file.Malformed = "it asks for a subsystem version above 10"
	}
}

// checkSectionOrder holds each section to start where the last one ends, and returns where this one does.
func (p *peFile) checkSectionOrder(section record, lastEnd, align uint64) uint64 {
	address := section.u32(12)
	size := cmp.Or(section.u32(8), section.u32(16))
	if align >= 4096 && lastEnd != 0 && address != lastEnd {
		p.file.Malformed = "its section " + section.text(0, 8) + " does not start where the one before it ends"
	}
	return (address + size + max(align, 1) - 1) &^ (max(align, 1) - 1)
}
