// Package buildid tells which build a binary comes from, in a way that outlasts strip, patchelf and a signature.
package buildid

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"slices"
)

// image is one architecture's binary.
type image struct {
	// linkerID is empty if the linker wrote none.
	linkerID []byte
	// constant holds the sections with the code and the read-only data.
	constant []*io.SectionReader
	// end is the size that the file needs for all that is mapped from it.
	end int64
}

// contentPrefix marks an ID that is a hash of content, for a binary that its linker gave none.
const contentPrefix = "code-"

// id returns "" for a file that is cut short, which would end the process that maps it.
func (i image) id(size int64) string {
	switch {
	case i.end > size:
		return ""
	case len(i.linkerID) > 0:
		return hex.EncodeToString(i.linkerID)
	case len(i.constant) == 0:
		return ""
	}
	hash := sha256.New()
	for _, section := range i.constant {
		if n, err := io.Copy(hash, section); err != nil || n != section.Size() {
			return ""
		}
	}
	return contentPrefix + hex.EncodeToString(hash.Sum(nil)[:20])
}

// read returns no image for a file that is not a binary, and several for a universal one.
func read(file io.ReaderAt) []image {
	for _, format := range []func(io.ReaderAt) []image{readELF, readPE, readMachO} {
		if images := format(file); images != nil {
			return images
		}
	}
	return nil
}

// Of returns a binary's ID, or "" for any other file.
func Of(file io.ReaderAt, size int64) string {
	if images := read(file); len(images) > 0 {
		return images[0].id(size)
	}
	return ""
}

// FromLinker returns the ID that the linker wrote, as gdb spells it, or "" if it wrote none.
func FromLinker(file io.ReaderAt) string {
	if images := read(file); len(images) > 0 {
		return hex.EncodeToString(images[0].linkerID)
	}
	return ""
}

// OfFile is [Of] for a path. A file that cannot be read has no ID.
func OfFile(path string) string { return append(allOf(path), "")[0] }

// Matches reports whether the file holds the binary with this ID. lipo may have joined it with another architecture's.
func Matches(path, id string) bool { return id != "" && slices.Contains(allOf(path), id) }

func allOf(path string) []string {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	var ids []string
	for _, image := range read(file) {
		ids = append(ids, image.id(info.Size()))
	}
	return ids
}
