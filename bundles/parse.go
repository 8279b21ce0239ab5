package bundles

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

// The errors that a caller can test for with [errors.Is].
var (
	ErrNewerFormat = errors.New("the index has a newer format")
	ErrInvalid     = errors.New("not a sound index")
)

// Parse reads and checks an index. Fields that it does not know are ignored, and a newer format is refused.
func Parse(data []byte) (*Index, error) {
	data = base.Text(data)
	// The version is read alone, as a newer format may give other types to the remaining keys.
	var head struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, damaged(err)
	}
	switch {
	case head.Format > Format:
		return nil, fault.Mark(
			fault.Inputf("the index has format %d, which is newer than this ggmlpack reads (%d); upgrade ggmlpack",
				head.Format, Format),
			ErrNewerFormat,
		)
	case head.Format < 1:
		return nil, fault.Mark(fault.Inputf(`this is not a ggmlpack index: it has no "format" number`), ErrInvalid)
	}
	var index Index
	if err := json.Unmarshal(data, &index); err != nil {
		return nil, damaged(err)
	}
	if err := index.validate(); err != nil {
		return nil, damaged(err)
	}
	return &index, nil
}

// Marshal returns the index as it is stored.
func (x *Index) Marshal() ([]byte, error) {
	if err := x.validate(); err != nil {
		return nil, fault.Mark(fmt.Errorf("invalid index: %w", err), ErrInvalid)
	}
	data, err := json.MarshalIndent(x, "", "  ")
	return append(data, '\n'), err
}

func damaged(err error) error {
	return fault.Mark(fault.Inputf("the index is damaged (%w); get a fresh copy of the release", err), ErrInvalid)
}

func (x *Index) validate() error {
	if !plainName(x.Name) || !plainName(x.Version) {
		return fmt.Errorf("name %q and version %q must both be usable in a file name", x.Name, x.Version)
	}
	parts := make(map[string]Part, len(x.Parts))
	for _, part := range x.Parts {
		if _, twice := parts[part.ID]; twice {
			return fmt.Errorf("part %q is listed twice", part.ID)
		}
		parts[part.ID] = part
		if err := part.validate(); err != nil {
			return fmt.Errorf("part %q: %w", part.ID, err)
		}
	}
	for _, bundle := range x.Bundles {
		if !plainName(string(bundle.Platform)) || !plainName(string(bundle.Backend)) ||
			bundle.Variant != "" && !plainName(bundle.Variant) {
			return fmt.Errorf("bundle %q has an unusable name", bundle)
		}
		for _, id := range bundle.Parts {
			part, ok := parts[id]
			if !ok {
				return fmt.Errorf("bundle %s names part %q, which is not listed", bundle, id)
			}
			if part.ABI.Compiler != "" && !part.ABI.Equal(bundle.ABI) {
				return fmt.Errorf("bundle %s has ABI %v but its part %q has %v", bundle, bundle.ABI, id, part.ABI)
			}
		}
	}
	return nil
}

func (p Part) validate() error {
	if !plainName(p.Archive.Name) || !isSHA256(p.Archive.SHA256) || p.Archive.Size < 0 {
		return errors.New("its archive needs a plain file name, a size and a SHA-256")
	}
	if p.Folder != "" && !plainName(p.Folder) {
		return fmt.Errorf("folder %q is not a plain name", p.Folder)
	}
	if p.Symbols != nil {
		if err := (Part{Archive: p.Symbols.Archive, Files: p.Symbols.Files}).validate(); err != nil {
			return fmt.Errorf("its symbols: %w", err)
		}
	}
	for _, file := range p.Files {
		switch {
		case !localPath(file.Path):
			return fmt.Errorf("file %q would lie outside the bundle", file.Path)
		case file.Link != "" && !plainName(file.Link):
			return fmt.Errorf("link %q points outside its folder", file.Path)
		case file.Link == "" && (!isSHA256(file.SHA256) || file.Size < 0):
			return fmt.Errorf("file %q needs a size and a SHA-256", file.Path)
		}
	}
	return nil
}

// localPath holds on every system, so an index that one accepts cannot escape its folder on another.
func localPath(path string) bool {
	return path != "." && fs.ValidPath(path) && !strings.ContainsAny(path, "\\:\x00")
}

func plainName(name string) bool { return localPath(name) && !strings.Contains(name, "/") }

func isSHA256(text string) bool {
	raw, err := hex.DecodeString(text)
	return err == nil && len(raw) == 32 && text == strings.ToLower(text)
}
