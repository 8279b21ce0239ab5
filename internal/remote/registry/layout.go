package registry

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
)

const (
	// LayoutFile marks a folder as an OCI layout.
	LayoutFile = "oci-layout"
	// TagKey is the annotation that gives an entry of a layout its tag.
	TagKey = "org.opencontainers.image.ref.name"
)

// Layout is an OCI layout: a repository in a folder.
type Layout struct {
	Dir string
	// Top lists its manifests.
	Top v1.IndexManifest
}

// OpenLayout reads the list of the layout in dir. A folder without one is an empty layout.
func OpenLayout(dir string) (*Layout, error) {
	l := &Layout{Dir: dir}
	data, err := limits.Index.ReadFile(filepath.Join(dir, "index.json"))
	if errors.Is(err, fs.ErrNotExist) {
		l.Top = v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}
		return l, nil
	}
	if err != nil {
		return nil, fault.Input(err)
	}
	// A release's own index has the same file name.
	if json.Unmarshal(data, &l.Top) != nil || l.Top.SchemaVersion != 2 {
		return nil, fault.Inputf("%s holds an index.json that is not an OCI layout's; choose another folder", dir)
	}
	return l, nil
}

// Tags lists the layout's tags.
func (l *Layout) Tags() []string {
	var tags []string
	for _, entry := range l.Top.Manifests {
		if tag := entry.Annotations[TagKey]; tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

// Find returns the entry that has the tag.
func (l *Layout) Find(tag string) (entry v1.Descriptor, found bool) {
	for _, entry := range l.Top.Manifests {
		if entry.Annotations[TagKey] == tag {
			return entry, true
		}
	}
	return v1.Descriptor{}, false
}

// BlobPath returns the file that holds a blob or a manifest.
func (l *Layout) BlobPath(digest v1.Hash) string {
	return filepath.Join(l.Dir, "blobs", digest.Algorithm, digest.Hex)
}
