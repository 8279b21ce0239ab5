package registry

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
)

// A version's patches are the layers of an artifact under a side tag. The first layer is their list.
const (
	PatchListType = "application/vnd.ggmlpack.patches.v1+json"
	PatchType     = "application/vnd.ggmlpack.patch.v1"
	// ReleaseKey, in the note that records a version, holds the digest that the version's tag had.
	ReleaseKey = "io.github.ggmlpack.release"
)

var tagText = regexp.MustCompile(`^\w[\w.-]{0,127}$`)

// ValidTag reports whether a registry takes the text as a tag.
func ValidTag(text string) bool { return tagText.MatchString(text) }

// PatchesTag returns the side tag for the list of patches that has this file name.
func PatchesTag(listName string) string {
	if tag := strings.TrimSuffix(listName, ".json"); ValidTag(tag) {
		return tag
	}
	return fsutil.HashBytes([]byte(listName))[:32] + ".patches"
}

// ReadPatchList returns the list of patches that has this file name, or nil if there is none.
func (c *Client) ReadPatchList(ctx context.Context, listName string) ([]byte, error) {
	data, err := c.Manifest(ctx, PatchesTag(listName))
	if data == nil {
		return nil, err
	}
	var artifact manifest
	if json.Unmarshal(data, &artifact) != nil || len(artifact.Layers) == 0 {
		return nil, fmt.Errorf("the tag %s holds no list of patches", PatchesTag(listName))
	}
	list, err := c.Fetch(ctx, bundles.Archive{Name: listName, SHA256: artifact.Layers[0].Digest.Hex}, 0)
	if err != nil {
		return nil, err
	}
	defer list.Close()
	return limits.Patches.ReadAll(list)
}
