package gpucode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// NVIDIA does not document the fatbin format. This layout agrees with cuobjdump on the output of CUDA 12 and 13.
// Compression applies to an entry's payload, never to these headers.
type fatbinHeader struct {
	Magic      uint32
	Version    uint16
	HeaderSize uint16
	Size       uint64
}

type fatbinEntry struct {
	Kind         uint16
	_            uint16
	HeaderSize   uint32
	Size         uint64
	PackedSize   uint32
	_            uint32
	Minor, Major uint16
	Arch         uint32
	_            uint64
	Flags        uint64
}

const (
	fatbinMagic        = 0xba55ed50
	kindPTX            = 1
	kindCubin          = 2
	flagLZ4            = 1 << 13
	flagZstd           = 1 << 15
	flagArchSpecific   = 1 << 20
	flagFamilySpecific = 1 << 21
	// maxEntries is a hundred times what cuBLASLt has.
	maxEntries = 1 << 20
)

func readAt(content *io.SectionReader, offset int64, into any) error {
	return binary.Read(io.NewSectionReader(content, offset, content.Size()-offset), binary.LittleEndian, into)
}

// image is an entry and its place. Entries with one fatbin come from one source file.
type image struct {
	fatbinEntry
	fatbin, payload int64
}

func (im image) start() int64 { return im.payload - int64(im.HeaderSize) }
func (im image) end() int64   { return im.payload + int64(im.Size) }

func readFatbins(content *io.SectionReader, names found) error {
	return eachImage(content, func(im image) error {
		im.addTo(names)
		return nil
	})
}

func eachImage(content *io.SectionReader, visit func(image) error) error {
	entries := 0
	for at := skipPadding(content, 0); at < content.Size(); at = skipPadding(content, at) {
		var header fatbinHeader
		if err := readAt(content, at, &header); err != nil {
			return err
		}
		fatbin := at
		at += int64(header.HeaderSize)
		entries++
		if header.Magic != fatbinMagic || header.HeaderSize < 16 || at > content.Size() ||
			header.Size > uint64(content.Size()-at) ||
			entries > maxEntries {
			return errors.New("a fatbin has a wrong header")
		}
		for end := at + int64(header.Size); at < end; entries++ {
			var entry fatbinEntry
			if err := readAt(content, at, &entry); err != nil {
				return err
			}
			at += int64(entry.HeaderSize)
			if entry.HeaderSize < 48 || at > end || entry.Size > uint64(end-at) || entries > maxEntries {
				return errors.New("a fatbin's entry has a wrong size")
			}
			if err := visit(image{entry, fatbin, at}); err != nil {
				return err
			}
			at += int64(entry.Size)
		}
	}
	return nil
}

// target returns a name such as sm_120a or compute_75.
func (e fatbinEntry) target() string {
	suffix := ""
	switch {
	case e.Flags&flagArchSpecific != 0:
		suffix = "a"
	case e.Flags&flagFamilySpecific != 0:
		suffix = "f"
	}
	if e.Kind == kindPTX {
		return fmt.Sprintf("compute_%d%s", e.Arch, suffix)
	}
	return fmt.Sprintf("sm_%d%s", e.Arch, suffix)
}

func (e fatbinEntry) addTo(names found) {
	switch e.Kind {
	case kindCubin:
		driver := ""
		if e.Flags&flagZstd != 0 && e.Arch < 70 {
			// Earlier drivers unpack such code only for sm_70 and later.
			driver = "12.8"
		}
		names.add(e.target(), driver)
	case kindPTX:
		names.add(e.target(), driverForPTX(int(e.Major), int(e.Minor)))
	}
}

// driverForPTX returns the CUDA release that brought a version of PTX, as the driver must compile it.
func driverForPTX(major, minor int) string {
	switch {
	case major < 7:
		return ""
	// CUDA 12.6 brought no new version.
	case major == 8 && minor >= 6:
		minor++
	}
	return fmt.Sprintf("%d.%d", major+4, minor)
}
