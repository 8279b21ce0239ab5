package release

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/release/buildid"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// Input is a file that goes into a part: a copy of the file at Source, a link to Link, or else Data.
type Input struct {
	Path   string
	Role   bundles.Role
	Source string
	Link   string
	Data   []byte
	// Symbols is the path of a file that holds what was stripped from a binary.
	Symbols string
}

// DebugSuffix makes a binary's name that of its symbols.
const DebugSuffix = ".debug"

// Staged is a part whose archive lies on disk, ready to join a release.
type Staged struct {
	bundles.Part
	// ArchivePath is where the archive lies now.
	ArchivePath string
	// SymbolsPath is where the archive of its symbols would lie. A published copy of a release lacks it.
	SymbolsPath string
}

// StagedSymbols returns the part's symbols as if they were a part, and whether the index names any.
func (s Staged) StagedSymbols() (Staged, bool) {
	if s.Symbols == nil {
		return Staged{}, false
	}
	return Staged{
		Part:        bundles.Part{ID: s.ID + "/symbols", Archive: s.Symbols.Archive, Files: s.Symbols.Files},
		ArchivePath: s.SymbolsPath,
	}, true
}

// PartID names a part after what it holds.
func PartID(p bundles.Part) string {
	backend := bundles.Bundle{Platform: p.Platform, Backend: p.Backend, Variant: p.Variant}.String()
	switch {
	case p.Kind.IsForOneTarget():
		return p.Of + "/" + p.Target
	case p.Kind == bundles.KindLevel && p.Variant == bundles.Linked:
		return string(p.Platform) + "/linked/cpu/" + p.Level
	case p.Kind == bundles.KindCore && p.Variant == bundles.Linked:
		return string(p.Platform) + "/linked/" + string(p.Backend)
	case p.Kind == bundles.KindLevel:
		return string(p.Platform) + "/cpu/" + p.Level
	case p.Kind == bundles.KindBackend:
		return backend
	case p.Kind == bundles.KindRuntime && p.OnDemand != nil:
		return backend + "/" + p.OnDemand.Name
	case p.Kind == bundles.KindRuntime:
		return backend + "/runtime"
	default:
		return strings.TrimSuffix(string(p.Platform)+"/"+string(p.Kind)+"+"+p.Variant, "+")
	}
}

// Stage archives the inputs, in their order, into dir. It fills in the part's ID, folder, files and archive.
func Stage(dir string, part bundles.Part, inputs []Input) (Staged, error) {
	part.ID = PartID(part)
	part.Files = nil
	if part.Kind.OfBackend() {
		part.Folder = strings.TrimSuffix(string(part.Backend)+"-"+part.Variant, "-")
	}
	err := fsutil.WriteNamed(dir, func(w io.Writer) (string, error) {
		whole := fsutil.NewHasher()
		out := archive.NewTarGz(io.MultiWriter(w, whole))
		for _, input := range inputs {
			file, err := add(out, input)
			if err != nil {
				return "", errors.Join(err, out.Close())
			}
			part.Files = append(part.Files, file)
		}
		if err := out.Close(); err != nil {
			return "", err
		}
		dashed := strings.NewReplacer("/", "-", "+", "-").Replace(part.ID)
		name := partPrefix + dashed + "-" + whole.SHA256()[:12] + partSuffix
		part.Archive = bundles.Archive{Name: name, Size: whole.Size, SHA256: whole.SHA256()}
		return name, nil
	})
	return Staged{Part: part, ArchivePath: filepath.Join(dir, part.Archive.Name)}, err
}

func add(out archive.Writer, input Input) (bundles.File, error) {
	file := bundles.File{Path: input.Path, Role: input.Role, Link: input.Link, Size: int64(len(input.Data))}
	if input.Link != "" {
		return file, out.Add(archive.Entry{Path: file.Path, Link: file.Link}, nil)
	}
	var content io.ReaderAt = bytes.NewReader(input.Data)
	if input.Source != "" {
		source, err := os.Open(input.Source)
		if err != nil {
			return file, err
		}
		defer source.Close()
		info, err := source.Stat()
		if err != nil {
			return file, err
		}
		content = source
		file.Size = info.Size()
	}
	file.BuildID = buildid.Of(content, file.Size)
	hasher := fsutil.NewHasher()
	err := out.Add(archive.Entry{Path: file.Path, Mode: unpack.Mode(file), Size: file.Size},
		io.TeeReader(io.NewSectionReader(content, 0, file.Size), hasher))
	file.SHA256 = hasher.SHA256()
	return file, err
}
