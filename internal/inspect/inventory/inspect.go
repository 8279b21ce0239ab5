package inventory

import (
	"bytes"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/codesign"
	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
)

// maxStubSize is ten times the size of NVIDIA's stubs.
const maxStubSize = 1 << 20

// recordBytes estimates the memory of a GPU target's or a kernel's record.
const recordBytes = 128

// readBinary fills in all that is read from a binary's bytes, which are not at hand later.
func (f *File) readBinary(content io.ReaderAt) {
	file, err := binfile.Read(content, f.Size)
	if err != nil {
		f.Err = err
		return
	}
	if file.Object && NamedLikeLibrary(f.Path) {
		f.Err = errors.New("it is an object file that was never linked")
	}
	if !slices.ContainsFunc(file.Slices(), func(slice *binfile.File) bool { return slice.Kind != binfile.Inert }) {
		return
	}
	if file.Format == binfile.ELF && file.OS != "" && file.OS != "android" {
		f.Unchecked = "built for " + file.OS
		return
	}
	name := KnownName(f.Name(), file)
	_, fromVendor := vendors.PackageOf(name)
	if f.PackPaths, f.Err = gpucode.PackPaths(content, file); f.Err != nil {
		return
	}
	f.Hollow = gpucode.Hollow(content, file)
	if kernels, _ := vendors.KernelsOf(name); !fromVendor || kernels.EveryTarget {
		if f.Targets, f.Err = gpucode.Targets(content, file); f.Err != nil {
			return
		}
	}
	// A vendor's DLLs are large, and load with or without their signatures.
	if !fromVendor || file.Format != binfile.PE {
		f.readSignatures(content, file)
	}
	if fromVendor {
		f.Stub = f.Size < maxStubSize && len(spelled(content, file, "You are running using the stub version of")) > 0
		f.Spelled = SpelledOpenings(content, file, name)
	} else {
		f.readGGML(content, file)
	}
	f.KernelsUnchecked = f.Code != nil && !f.thorough && isLargeNVCCBuild(content, file)
	if f.Code != nil && !f.KernelsUnchecked {
		if f.Orphans, f.Err = gpucode.Orphans(content, file); f.Err != nil {
			return
		}
	}
	f.footprint = file.Footprint() + recordBytes*int64(len(f.Targets))
	for _, orphan := range f.Orphans {
		f.footprint += recordBytes + int64(len(orphan.Name))
	}
	f.Binary = resolve.NewBinary(f.Path, file)
}

func (f *File) readSignatures(content io.ReaderAt, file *binfile.File) {
	for _, slice := range file.Slices() {
		if codesign.Stale(content, slice) {
			f.StaleSignatures = append(f.StaleSignatures, slice.Arch)
		}
		if file.Format == binfile.MachO && slice.Signature.Size > 0 {
			if f.Signers == nil {
				f.Signers = map[string]codesign.Signer{}
			}
			f.Signers[slice.Arch] = codesign.SignerOf(content, slice)
		}
	}
}

// isLargeNVCCBuild reports a module whose CUDA code would take seconds to unpack, and whose two halves nvcc
// made together.
// Kernel names differ only where clang compiled the host half, which ggmlpack does for GNU ld to link.
func isLargeNVCCBuild(content io.ReaderAt, file *binfile.File) bool {
	large := false
	split := file.Format == binfile.PE && strings.HasPrefix(file.Linker, "2.")
	for _, section := range file.Sections {
		large = large || strings.HasPrefix(section.Name, ".nv_fatb") && section.Size > 4<<20
		if section.Name == ".comment" {
			compilers, _ := io.ReadAll(io.NewSectionReader(content, section.Offset, min(section.Size, 4096)))
			split = bytes.Contains(compilers, []byte("clang"))
		}
	}
	return large && !split
}

// KnownName returns the name under which vendors' tables know a binary: its SONAME, if it has one.
func KnownName(fileName string, file *binfile.File) string {
	if file.Format == binfile.ELF && file.Name != "" {
		return path.Base(file.Name)
	}
	return fileName
}

// SpelledOpenings returns the names, of those that a vendor's library may open at run time, that its own bytes hold.
func SpelledOpenings(content io.ReaderAt, file *binfile.File, name string) []string {
	var names []string
	for _, opened := range vendors.OpenedBy(name) {
		if opened.Spelled {
			names = append(names, opened.Names...)
		}
		names = append(names, strings.Fields(opened.UnlessSpelled)...)
	}
	return spelled(content, file, names...)
}
