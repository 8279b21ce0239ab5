package inventory

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/codesign"
	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// File is what is kept of one file.
type File struct {
	Path   string
	Origin Origin
	Size   int64
	// Link is the target of a symbolic link.
	Link string
	// SHA256 is set where an index may want it checked.
	SHA256 string
	// Binary is set on a library or program that could be read.
	Binary *resolve.Binary
	// Err says why a file that looks like a library, or an archive, could not be read.
	Err error
	// Text is the content of an index, of package metadata, of a licence, or of a short file named like a library.
	Text string
	// Targets is the GPU code in a binary.
	Targets []bundles.GPUTarget
	// PackPaths says where a library reads its GPU code from.
	// Hollow is set if it has HIP kernels and holds none of their code.
	PackPaths []gpucode.PackPath
	Hollow    bool
	// Orphans is set on ggml's own libraries.
	Orphans []gpucode.Orphan
	// KernelsUnchecked says that the search for Orphans was left out, to save time.
	KernelsUnchecked bool
	// GGMLVersion is what ggml_version returns, in a library that exports it.
	GGMLVersion string
	// StaleSignatures lists the architectures whose code was changed after it was signed.
	StaleSignatures []string
	// Signers is set, by architecture, on a signed Mach-O file.
	Signers map[string]codesign.Signer
	// HasEntryPoint is set on a file that ggml can open as a module, and OpensModules on the one that opens them.
	HasEntryPoint, OpensModules bool
	// Unchecked says what a file is that may hold native code of a kind that is not read.
	Unchecked string
	// OpensShaders is set on a Metal backend that reads its shaders from files.
	OpensShaders bool
	// Stub is set on a library that an SDK provides only to link against.
	Stub bool
	// Code is set, by architecture, on ggml's own libraries.
	Code map[string]Code
	// Spelled lists the names of files opened at run time that a vendor's library holds.
	Spelled []string

	// thorough is set on a file of a release or one that is audited alone, for which no check is too slow.
	thorough bool
	// footprint estimates the memory that a binary's tables take.
	footprint int64
	// deferred reads a file that is listed but has not been needed yet.
	deferred func()
}

// Name returns the file's name without its folder.
func (f *File) Name() string { return path.Base(f.Path) }

// Folder returns the file's folder.
func (f *File) Folder() string { return path.Dir(f.Path) }

// At returns the same file at another path.
func (f *File) At(name string) *File {
	moved := *f
	moved.Path = name
	if f.Binary != nil {
		moved.Binary = f.Binary.At(name)
	}
	return &moved
}

var (
	libraryName  = regexp.MustCompile(`(?i)\.(so(\.[0-9][0-9a-z]*)*|dll|dylib|pyd|node)$`)
	metadataName = regexp.MustCompile(`(^|/)(` + strings.Join([]string{
		`(index|ggmlpack|package)\.json`,
		`[^/]+\.dist-info/(METADATA|WHEEL)`,
		`[^/]+\.nuspec`,
		`META-INF/maven/[^/]+/[^/]+/pom\.xml`,
		`DEBIAN/control`,
		`RPM/header`,
		`AndroidManifest\.xml`,
		`etc/ld\.so\.conf(\.d/[^/]+)?`,
	}, "|") + `)$`)
)

// NamedLikeLibrary reports whether a path has the ending of a shared library.
// The "._" files in which macOS archives keep attributes do not count.
func NamedLikeLibrary(name string) bool {
	return libraryName.MatchString(name) && !strings.HasPrefix(path.Base(name), "._")
}

const (
	headSize        = 512
	maxMetadataSize = 64 << 20
	maxLicenseText  = 32 << 10
)

// textLimit returns how much of a file that is no binary is worth keeping.
func textLimit(name string) int64 {
	switch {
	case metadataName.MatchString(name):
		return maxMetadataSize
	case strings.HasSuffix(name, ".kpack"):
		return gpucode.PackHeaderSize
	case licenses.Named(name):
		return maxLicenseText
	case NamedLikeLibrary(name):
		return 2 * headSize
	}
	return 0
}

// isBinary tells from a file's first bytes whether to read it as one. "MZ" also starts ordinary text.
func isBinary(name string, head []byte) bool {
	format := binfile.Sniff(head)
	if format != binfile.PE {
		return format != ""
	}
	return NamedLikeLibrary(name) || strings.EqualFold(path.Ext(name), ".exe") || hasPESignature(head)
}

func hasPESignature(head []byte) bool { return bytes.Contains(head, []byte("PE\x00\x00")) }

const staticLibrary = "a static or import library"

// uncheckedKind knows the formats of native code, and of archives, that are not read.
func uncheckedKind(head []byte) string {
	starts := func(magics ...string) bool { return unpack.StartsWith(magics...)(head) }
	switch {
	case starts("!<arch>\n") && !isArchive(head):
		return staticLibrary
	case starts("\x01\xdf\x00", "\x01\xf7\x00"):
		return "built for AIX"
	case starts("\xfe\xed\xfa\xce", "\xfe\xed\xfa\xcf"):
		return "built for PowerPC Macs"
	case starts("\x00asm"):
		return "WebAssembly"
	case starts("Rar!\x1a\x07", "MSCF\x00", "xar!", "hsqs", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"):
		return "an archive or installer of a kind that is not read"
	}
	return ""
}

var linkerScript = regexp.MustCompile(`\b(INPUT|GROUP)\s*\(`)

// setText keeps the text of a file that is no binary, and notes if its name promised one.
func (f *File) setText(text []byte) {
	f.Text = string(text)
	otherKind := f.Unchecked != "" && f.Unchecked != staticLibrary
	isScript := strings.HasSuffix(f.Path, ".so") && linkerScript.Match(text)
	switch {
	case !NamedLikeLibrary(f.Path) || otherKind || isScript:
	case f.Size == 0:
		f.Err = errors.New("it is empty")
	case strings.HasPrefix(f.Text, "version https://git-lfs"):
		f.Err = errors.New("it is a Git LFS pointer, not the file itself")
	default:
		f.Err = binfile.ErrNotBinary
	}
}
