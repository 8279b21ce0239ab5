package registry

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// The annotations of notes. A note is an empty image under a side tag, so the release's own digests do not depend on
// it.
const (
	// NoteKey marks a note, and gives its format.
	NoteKey = "io.github.ggmlpack.note"
	// IndexKey holds the digest of a version's index.json.
	IndexKey = "io.github.ggmlpack.index"
	// SignedKey is "true" if that index had a signature.
	SignedKey = "io.github.ggmlpack.signed"
	// NoticeKey and NoticeSignatureKey hold a channel's recall notice. Both are empty once it is withdrawn.
	NoticeKey          = "io.github.ggmlpack.recall"
	NoticeSignatureKey = NoticeKey + ".minisig"
)

// NoticeTag returns the side tag that holds the recall notice of a channel.
func NoticeTag(channel string) string {
	const suffix, longestTag = ".recall", 128
	if len(channel+suffix) > longestTag {
		channel = fsutil.HashBytes([]byte(channel))
	}
	return channel + suffix
}

// NoticeIn returns the recall notice and its signature from a note's annotations. Each is nil if it is absent.
func NoticeIn(annotations map[string]string) (notice, signature []byte) {
	if text := annotations[NoticeKey]; text != "" {
		notice = []byte(text)
	}
	if text := annotations[NoticeSignatureKey]; text != "" {
		signature = []byte(text)
	}
	return notice, signature
}

// ReadNotice returns the recall notice of the channel that ref names, as [NoticeIn] does.
func (c *Client) ReadNotice(ctx context.Context, ref name.Reference) (notice, signature []byte, err error) {
	if _, isTag := ref.(name.Tag); !isTag {
		return nil, nil, nil
	}
	data, err := c.Manifest(ctx, NoticeTag(ref.Identifier()))
	var note manifest
	if data == nil || json.Unmarshal(data, &note) != nil {
		return nil, nil, err
	}
	notice, signature = NoticeIn(note.Annotations)
	return notice, signature, nil
}

// Manifest returns what a tag holds, or nil if it is free.
func (c *Client) Manifest(ctx context.Context, tag string) ([]byte, error) {
	var data []byte
	ref := c.Repository.Tag(tag)
	err := c.Do(ctx, "read "+ref.Name(), func() error {
		found, err := remote.Get(ref, c.Options(ctx)...)
		if err == nil {
			data = found.Manifest
		} else if Status(err) == http.StatusNotFound {
			return nil
		}
		return err
	})
	return data, err
}
