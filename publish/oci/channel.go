package oci

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/order"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/succession"
)

// repository is a registry's repository or a layout. The same rules say what may happen to the tags of each.
type repository interface {
	tags(ctx context.Context) ([]string, error)
	// manifest returns what the tag holds, or nil.
	manifest(ctx context.Context, tag string) ([]byte, error)
	// describe names a tag in messages.
	describe(tag string) string
}

// tagged is what a tag holds.
type tagged struct {
	// digest is empty if the tag is free.
	digest      string
	annotations map[string]string
}

func readTag(ctx context.Context, repo repository, tag string) (tagged, error) {
	data, err := repo.manifest(ctx, tag)
	if data == nil {
		return tagged{}, err
	}
	var manifest struct {
		Annotations map[string]string `json:"annotations"`
	}
	// A manifest that cannot be read has none of our annotations, and so counts as someone else's.
	_ = json.Unmarshal(data, &manifest)
	return tagged{digest: "sha256:" + fsutil.HashBytes(data), annotations: manifest.Annotations}, nil
}

func (t tagged) release() recall.Release {
	return recall.Release{Name: t.annotations[registry.TitleKey], Version: t.annotations[registry.VersionKey]}
}

// tagRules decides whether a release may have its tags.
type tagRules struct {
	repo repository
	rel  *publish.Release
	// indexes are the manifests that want the tags.
	indexes []blob
	// channel is true for a tag such as "latest", which may pass from one version to another.
	channel bool
}

func newTagRules(repo repository, rel *publish.Release, g *graph) tagRules {
	tag := g.tags[len(g.tags)-1].name
	return tagRules{repo: repo, rel: rel, indexes: g.tags, channel: isChannel(tag, rel.Channels)}
}

// isChannel reports whether a tag may move: it has no digit, or it matches one of the patterns.
func isChannel(tag string, patterns []string) bool {
	return !strings.ContainsAny(tag, "0123456789") || slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, tag)
		return matches
	})
}

// sideTags are the notes that go with the release's own tags.
type sideTags struct {
	// before are set before those tags move, and after once they have.
	before, after []blob
}

// plan fails unless the release may have all its tags, and returns the side tags that must change.
func (r tagRules) plan(ctx context.Context) (sideTags, error) {
	tags, err := r.repo.tags(ctx)
	if err != nil {
		return sideTags{}, err
	}
	var side sideTags
	for _, index := range r.indexes {
		old, err := r.check(ctx, index)
		if err != nil {
			return sideTags{}, err
		}
		if r.channel {
			if err := r.planNotice(ctx, &side, index.name, old, recordedVersions(tags, r.rel.Index.Name)); err != nil {
				return sideTags{}, err
			}
		}
	}
	record := versionRecord(r.rel, r.indexes[len(r.indexes)-1])
	recorded, err := r.checkVersion(ctx, record, tags)
	if !recorded {
		side.before = append(side.before, record)
	}
	return side, err
}

// check returns what the index's tag holds, and fails if that must stay.
func (r tagRules) check(ctx context.Context, index blob) (tagged, error) {
	old, err := readTag(ctx, r.repo, index.name)
	if err != nil || old.digest == "" || old.digest == index.Digest.String() {
		return old, err
	}
	there := old.release()
	next := succession.Identity(r.rel)
	switch {
	case old.annotations[registry.FormatKey] == "":
		err = r.inTheWay(index.name)
	case there.Is(next):
		err = succession.Taken(there.Name, there.Version, "as "+r.repo.describe(index.name))
	case r.indexes[len(r.indexes)-1].name == versionTag(there.Version):
		err = fault.Mark(fmt.Errorf("version %s is already published as %s, and a version's own tag never moves; "+
			"choose another tag", there.Version, r.repo.describe(index.name)), publish.ErrTaken)
	case !r.channel:
		err = fault.Mark(fmt.Errorf("version %s is already published as %s, and a tag with a digit in it never moves "+
			"unless --channel names it; choose another tag", there.Version, r.repo.describe(index.name)), publish.ErrTaken)
	default:
		if err = succession.Check(r.rel, there); err != nil {
			err = fmt.Errorf("cannot publish to %s: %w", r.repo.describe(index.name), err)
		}
	}
	return old, err
}

func (r tagRules) inTheWay(tag string) error {
	return fault.Mark(fmt.Errorf("%s is in the way, and ggmlpack did not make it; choose another tag",
		r.repo.describe(tag)), publish.ErrTaken)
}

// checkVersion fails if the repository has had the release's version with another index, under whatever tag.
func (r tagRules) checkVersion(ctx context.Context, record blob, tags []string) (recorded bool, err error) {
	next := succession.Identity(r.rel)
	old, err := readTag(ctx, r.repo, record.name)
	if err != nil || old.annotations[registry.IndexKey] == next.Digest {
		return true, err
	}
	if old.digest != "" {
		return true, succession.Taken(next.Name, old.release().Version, "in this repository")
	}
	// A release that was copied here, or published before versions were recorded, is known only by its own tag.
	for _, tag := range tags {
		if !order.Same(tag, next.Version) && tag != defaultTag(r.rel.Index) {
			continue
		}
		old, err := readTag(ctx, r.repo, tag)
		if err != nil {
			return false, err
		}
		same := slices.ContainsFunc(r.indexes, func(index blob) bool { return index.Digest.String() == old.digest })
		if old.release().Is(next) && !same {
			return false, succession.Taken(next.Name, old.release().Version, "as "+r.repo.describe(tag))
		}
	}
	return false, nil
}

// planNotice adds the change, if any, that the channel's recall notice needs.
func (r tagRules) planNotice(ctx context.Context, side *sideTags, tag string, old tagged, versions []string) error {
	noticeTag := registry.NoticeTag(tag)
	stored, err := readTag(ctx, r.repo, noticeTag)
	if err != nil {
		return err
	}
	if stored.digest != "" && stored.annotations[registry.NoteKey] == "" {
		return r.inTheWay(noticeTag)
	}
	channel := succession.Channel{Versions: versions}
	channel.Notice.Data, channel.Notice.Signature = registry.NoticeIn(stored.annotations)
	if old.digest != "" {
		current := old.release()
		channel.Current = &current
		record, err := readTag(ctx, r.repo, recordTag(current.Name, current.Version))
		if err != nil {
			return err
		}
		channel.Signed = record.annotations[registry.SignedKey] == "true"
	}
	notice, err := channel.Next(r.rel)
	switch {
	case err != nil:
		return fmt.Errorf("cannot publish to %s: %w", r.repo.describe(tag), err)
	case notice.Equal(channel.Notice):
	case notice.Data == nil:
		// Many registries cannot delete a tag, so an empty note takes the place of the notice.
		side.after = append(side.after, noticeNote(noticeTag, notice))
	default:
		side.before = append(side.before, noticeNote(noticeTag, notice))
	}
	return nil
}
