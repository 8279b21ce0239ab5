package oci

import (
	"bytes"
	"strconv"
	"strings"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/release/order"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/succession"
)

// emptyImage returns the configuration and the one layer that all notes share.
var emptyImage = sync.OnceValue(func() []blob {
	// Two blocks of zeros are a tar file with no entry.
	tarFile := make([]byte, 1024)
	var packed bytes.Buffer
	// Writing to memory cannot fail.
	_ = archive.NewTarGz(&packed).Close()
	config := v1.ConfigFile{
		OS:           "unknown",
		Architecture: "unknown",
		Created:      v1.Time{Time: archive.Epoch},
		RootFS:       v1.RootFS{Type: "layers", DiffIDs: []v1.Hash{digest(fsutil.HashBytes(tarFile))}},
	}
	return []blob{
		jsonBlob("a note's config", types.OCIConfigJSON, config),
		blobOf("a note's layer", types.OCILayer, packed.Bytes()),
	}
})

// note returns an empty image that says something in its annotations. Every registry takes an image, and some take no
// other kind of artifact.
func note(tag string, annotations map[string]string) blob {
	annotations[registry.NoteKey] = registry.Format
	empty := emptyImage()
	return jsonBlob(tag, types.OCIManifestSchema1, v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		Config:        empty[0].Descriptor,
		Layers:        []v1.Descriptor{empty[1].Descriptor},
		Annotations:   annotations,
	})
}

func noticeNote(tag string, notice succession.Signed) blob {
	return note(tag, map[string]string{
		registry.NoticeKey:          string(notice.Data),
		registry.NoticeSignatureKey: string(notice.Signature),
	})
}

// versionRecord returns the note that binds the release's version to its index. It stays when a channel moves on, and
// does not keep the release's layers from being cleaned up.
func versionRecord(rel *publish.Release, whole blob) blob {
	return note(recordTag(rel.Index.Name, rel.Index.Version), map[string]string{
		registry.SignedKey:  strconv.FormatBool(rel.Signature != nil),
		registry.TitleKey:   rel.Index.Name,
		registry.VersionKey: rel.Index.Version,
		registry.IndexKey:   rel.Digest(),
		registry.ReleaseKey: whole.Digest.String(),
	})
}

func recordTag(name, version string) string {
	version = order.Canonical(version)
	if tag := recordPrefix(name) + version; registry.ValidTag(tag) {
		return tag
	}
	return recordPrefix(name) + "sha" + fsutil.HashBytes([]byte(version))[:32]
}

// recordPrefix starts the tags of one name's version records. A hash stands for the name, which may not fit in a tag.
func recordPrefix(name string) string { return "ggmlpack." + fsutil.HashBytes([]byte(name))[:8] + "." }

func recordedVersions(tags []string, name string) []string {
	prefix := recordPrefix(name)
	var versions []string
	for _, tag := range tags {
		if version, ok := strings.CutPrefix(tag, prefix); ok {
			versions = append(versions, version)
		}
	}
	return versions
}
