// Package patch reads the smaller ways to a part's files, which docs/release-format.md describes. Nothing in a patch or
// in the list of them is trusted: every size and hash that counts comes from the index.
// The loader links this package. Its sub-package encode makes patches.
package patch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
)

// Format is the version of the list, and of the patches that it names.
const Format = 1

// ListSuffix ends the name of a list.
const ListSuffix = ".patches.json"

// SmallestPart is the size of the smallest archive that has patches. Below it, a request costs more than it saves.
const SmallestPart = 16 << 10

var (
	fileName   = regexp.MustCompile(`^patch-[0-9a-f]{24}\.bin$`)
	sha256Text = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// List is the side file of one version.
type List struct {
	Format  int     `json:"format"`
	Patches []Patch `json:"patches"`
	// Unfinished are the SHA-256 of the parts for which a patch could not be made, so that a later run tries again.
	Unfinished []string `json:"unfinished,omitempty"`
}

// Patch is a download that gives a part's files to a machine that has some other files.
type Patch struct {
	// Part is the SHA-256 of the archive that the patch stands in for.
	Part string `json:"part"`
	// Archive is the patch's own file.
	Archive bundles.Archive `json:"archive"`
	// Files are the paths that the patch holds. None means all. The machine must have the others already.
	Files []string `json:"files,omitempty"`
	// Bases are the SHA-256 of the files that the patch copies from, in their order. A first download has none.
	Bases []string `json:"bases,omitempty"`
}

// ListName returns the name of the version's list, which lies beside its index.
func ListName(index *bundles.Index) string { return index.Name + "-" + index.Version + ListSuffix }

// FileName returns the name of the patch whose content has this SHA-256.
func FileName(sha256 string) string { return "patch-" + sha256[:24] + ".bin" }

// IsFile reports whether a name is one that [FileName] gives.
func IsFile(name string) bool { return fileName.MatchString(name) }

// ParseList reads a list, and leaves out the patches that are malformed.
func ParseList(data []byte) (*List, error) {
	if int64(len(data)) > limits.Patches.Bytes {
		return nil, limits.Patches.Exceeded()
	}
	var stored struct {
		Format     int             `json:"format"`
		Patches    json.RawMessage `json:"patches"`
		Unfinished []string        `json:"unfinished"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, fmt.Errorf("the list of patches is damaged: %w", err)
	}
	if stored.Format != Format {
		return nil, fmt.Errorf("the list of patches has format %d, and this ggmlpack reads %d", stored.Format, Format)
	}
	patches, err := parsePatches(string(stored.Patches))
	if err != nil {
		return nil, fmt.Errorf("the list of patches is damaged: %w", err)
	}
	return &List{Format: Format, Patches: patches, Unfinished: stored.Unfinished}, nil
}

// parsePatches takes one entry at a time, so that millions of empty ones cost no memory.
func parsePatches(array string) ([]Patch, error) {
	entries := json.NewDecoder(strings.NewReader(array))
	if _, err := entries.Token(); err != nil {
		return nil, err
	}
	var patches []Patch
	for entries.More() {
		var p Patch
		if err := entries.Decode(&p); err != nil {
			return nil, err
		}
		if p.wellFormed() {
			patches = append(patches, p)
		}
	}
	return patches, nil
}

func (p Patch) wellFormed() bool {
	for _, sum := range append([]string{p.Part, p.Archive.SHA256}, p.Bases...) {
		if !sha256Text.MatchString(sum) {
			return false
		}
	}
	return p.Archive.Size > 0 && p.Archive.Name == FileName(p.Archive.SHA256)
}

// Marshal returns the list as it is stored. The same patches give the same bytes, in whatever order they were found.
func (l *List) Marshal() []byte {
	sorted := *l
	sorted.Patches = slices.SortedFunc(slices.Values(l.Patches), func(a, b Patch) int {
		return cmp.Or(cmp.Compare(a.Part, b.Part), cmp.Compare(a.Archive.SHA256, b.Archive.SHA256),
			slices.Compare(a.Bases, b.Bases), slices.Compare(a.Files, b.Files))
	})
	// Strings and numbers always marshal.
	data, _ := json.Marshal(sorted)
	return append(data, '\n')
}

// For returns the patches that lead to the part and are smaller than its archive, the smallest first.
// A nil list has none.
func (l *List) For(part bundles.Part) []Patch {
	if l == nil {
		return nil
	}
	var found []Patch
	for _, p := range l.Patches {
		if p.Part == part.Archive.SHA256 && p.Archive.Size < part.Archive.Size {
			found = append(found, p)
		}
	}
	slices.SortStableFunc(found, func(a, b Patch) int { return cmp.Compare(a.Archive.Size, b.Archive.Size) })
	return found
}
