package gpucode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// PackTarget stands for the GPU's target in the path of a kernel pack.
const PackTarget = "@GFXARCH@"

// PackPath is where a library looks for a kernel pack, the file into which ROCm's TheRock build moves its GPU code.
type PackPath struct {
	// Pattern is relative to the library's folder, as in "../.kpack/blas_lib_@GFXARCH@.kpack".
	Pattern string
	// Offset is where the library's file holds Pattern.
	Offset int64
}

// A PE section's name has eight letters at most.
func isPackReference(s binfile.Section) bool {
	return s.Name == ".rocm_kpack_ref" || s.Name == ".kpackrf"
}

// PackPaths returns the places where a library looks for its GPU code, if it does not hold that itself.
func PackPaths(source io.ReaderAt, file *binfile.File) ([]PackPath, error) {
	i := slices.IndexFunc(file.Sections, isPackReference)
	if i < 0 {
		return nil, nil
	}
	section := file.Sections[i]
	reference, err := io.ReadAll(io.NewSectionReader(source, section.Offset, min(section.Size, 64<<10)))
	// The reference is a MessagePack map. Its paths are a short array of strings, each under 256 bytes.
	const shortArray, shortString, string8 = 0x90, 0xa0, 0xd9
	_, rest, _ := bytes.Cut(reference, []byte("kpack_search_paths"))
	damaged := errors.Join(err, errors.New("its reference to its kernel packs in "+section.Name+" cannot be read"))
	if err != nil || len(rest) == 0 || rest[0]&0xf0 != shortArray {
		return nil, damaged
	}
	paths := make([]PackPath, rest[0]&0x0f)
	rest = rest[1:]
	for i := range paths {
		size := 0
		if len(rest) > 1 && rest[0] == string8 {
			size = int(rest[1])
			rest = rest[2:]
		} else if len(rest) > 0 && rest[0]&0xe0 == shortString {
			size = int(rest[0] & 0x1f)
			rest = rest[1:]
		}
		if size == 0 || size > len(rest) {
			return nil, damaged
		}
		paths[i] = PackPath{string(rest[:size]), section.Offset + int64(len(reference)-len(rest))}
		rest = rest[size:]
	}
	return paths, nil
}

// PackHeaderSize is how much of a kernel pack [IsWholePack] needs.
const PackHeaderSize = 16

// IsWholePack reports whether a file starts as a kernel pack does, and reaches the table of contents that ends one.
func IsWholePack(head []byte, size int64) bool {
	return len(head) >= PackHeaderSize && string(head[:4]) == "KPAK" &&
		binary.LittleEndian.Uint64(head[8:]) < uint64(size)
}

// Hollow reports whether a library has HIP kernels to register, and a blank where their code should be.
func Hollow(source io.ReaderAt, file *binfile.File) bool {
	registers := slices.ContainsFunc(file.Sections, func(s binfile.Section) bool {
		return s.Name == ".hipFatBinSegment" || s.Name == ".hipFatB"
	})
	holds := func(s binfile.Section) bool {
		return (s.Name == ".hip_fatbin" || s.Name == ".hip_fat") &&
			skipPadding(io.NewSectionReader(source, s.Offset, s.Size), 0) < s.Size
	}
	return registers && !slices.ContainsFunc(file.Sections, holds)
}

var packTarget = regexp.MustCompile(`gfx[0-9a-f-]+(generic)?`)

// PackServes reports whether the kernel pack of that name serves a module's target.
// One that names no target is for all.
func PackServes(name, target string) bool {
	own := packTarget.FindString(name)
	return own == "" || own == target || base.GfxRunsOn(own, target) || base.GfxRunsOn(target, own)
}
