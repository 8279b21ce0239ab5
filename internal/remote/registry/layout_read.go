package registry

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
)

// Read returns the release that has the tag.
func (l *Layout) Read(tag string) (*Release, error) {
	entry, found := l.Find(tag)
	if !found {
		return nil, fmt.Errorf("it has no such tag, only %s", strings.Join(l.releaseTags(), ", "))
	}
	top, err := l.readManifest(entry.Digest)
	if err != nil {
		return nil, err
	}
	open := func(digest v1.Hash) (io.ReadCloser, error) { return os.Open(l.BlobPath(digest)) }
	return readRelease(top, l.readManifest, open)
}

func (l *Layout) readManifest(digest v1.Hash) ([]byte, error) {
	return limits.Index.ReadFile(l.BlobPath(digest))
}

// annotations returns those of the manifest that has the tag, or nil.
func (l *Layout) annotations(tag string) map[string]string {
	entry, found := l.Find(tag)
	if !found {
		return nil
	}
	var m manifest
	data, _ := l.readManifest(entry.Digest)
	_ = json.Unmarshal(data, &m)
	return m.Annotations
}

// ReadNotice returns the recall notice of a channel, as [NoticeIn] does.
func (l *Layout) ReadNotice(tag string) (notice, signature []byte) {
	return NoticeIn(l.annotations(NoticeTag(tag)))
}

// releaseTags lists the tags of whole releases. It leaves out notes, backends' tags and other people's images.
func (l *Layout) releaseTags() []string {
	versions := map[string]string{}
	var ours []string
	for _, tag := range l.Tags() {
		if annotations := l.annotations(tag); annotations[FormatKey] != "" {
			ours = append(ours, tag)
			versions[tag] = annotations[VersionKey]
		}
	}
	var whole []string
	for _, tag := range ours {
		ofBackend := slices.ContainsFunc(ours, func(other string) bool {
			return strings.HasPrefix(tag, other+"-") && versions[tag] == versions[other]
		})
		if !ofBackend {
			whole = append(whole, tag)
		}
	}
	return whole
}

// OnlyRelease returns a tag of the one release in the layout, and fails if there are more or none.
func (l *Layout) OnlyRelease() (string, error) {
	tags := l.releaseTags()
	if len(tags) == 0 {
		return "", fault.Inputf("%s holds no ggmlpack release; `ggmlpack pack --format oci` makes one", l.Dir)
	}
	first, _ := l.Find(tags[0])
	for _, tag := range tags {
		if entry, _ := l.Find(tag); entry.Digest != first.Digest {
			return "", fault.Inputf("%[1]s holds several releases; name one as %[1]s:TAG, with one of %s",
				l.Dir, strings.Join(tags, ", "))
		}
	}
	return tags[0], nil
}
