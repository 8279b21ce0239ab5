// Package succession decides whether a release may take over a folder's index or a channel tag, and which recall notice
// must lie beside it afterwards.
package succession

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release/order"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Signed is a notice as it is stored. Data is nil if there is none, and Signature if it is not signed.
type Signed struct{ Data, Signature []byte }

// Equal reports whether both have the same bytes.
func (s Signed) Equal(other Signed) bool {
	return bytes.Equal(s.Data, other.Data) && bytes.Equal(s.Signature, other.Signature)
}

// Channel is what a folder or a tag holds before the release is published.
type Channel struct {
	// Current is nil if it holds no release.
	Current *recall.Release
	// Signed is true if that release is known to have a signature.
	Signed bool
	Notice Signed
	// Versions lists the versions of the release's name that the destination has a record of.
	Versions []string
}

// Identity returns the release as a notice names it.
func Identity(rel *publish.Release) recall.Release {
	return recall.Release{Name: rel.Index.Name, Version: rel.Index.Version, Digest: rel.Digest()}
}

// Taken returns the error for a version that the destination holds with other bytes.
func Taken(name, version, where string) error {
	return fault.Mark(fmt.Errorf("%s %s is already published %s with other bytes, and is never replaced; "+
		"give the release a new version in ggmlpack.yaml", name, version, where), publish.ErrTaken)
}

// Check fails unless rel may take the place of the current release.
func Check(rel *publish.Release, current recall.Release) error {
	next := Identity(rel)
	if next.Follows(current) || rel.TakeOver {
		return nil
	}
	return fault.Mark(fmt.Errorf(
		"it serves %s %s, and its clients would be moved to %s %s; give --take-over if that is meant",
		current.Name, current.Version, next.Name, next.Version), publish.ErrTaken)
}

// Next returns the notice that the channel must have once it serves rel: the one it has, a new one, or none.
func (c Channel) Next(rel *publish.Release) (Signed, error) {
	next := Identity(rel)
	var recalled []recall.Release
	if c.Current != nil {
		if err := Check(rel, *c.Current); err != nil {
			return Signed{}, err
		}
		if c.Signed && rel.Signature == nil && !c.Current.Is(next) && !rel.TakeOver {
			return Signed{}, fault.Mark(fmt.Errorf("it serves the signed %s %s, and clients that pin a key would refuse "+
				"this release; run `ggmlpack sign`, or give --take-over to stop signing", c.Current.Name, c.Current.Version),
				publish.ErrTaken)
		}
		recalled = append(recalled, *c.Current)
	}
	var earlier recall.Notice
	if c.Notice.Data != nil {
		var err error
		if earlier, err = recall.Parse(c.Notice.Data); err != nil {
			return Signed{}, fault.Inputf("%w; ggmlpack needs that name, so move the file away", err)
		}
		recalled = append(recalled, earlier.Replaces...)
	}
	recalled = slices.DeleteFunc(recalled, next.Follows)
	if len(recalled) == 0 {
		return c.reinstating(rel, earlier)
	}
	if c.Notice.serves(rel, recalled) {
		return c.Notice, nil
	}
	if brought := (Signed{rel.Notice, rel.NoticeSignature}); brought.serves(rel, recalled) {
		return brought, nil
	}
	notice := c.notice(next, recalled)
	notice.Time = timeAfter(earlier)
	return sign(rel, notice)
}

// reinstating returns the notice for a release that follows all others. It needs one only if it was recalled, since
// clients that pin a key take it for a replay until a later notice names it.
func (c Channel) reinstating(rel *publish.Release, earlier recall.Notice) (Signed, error) {
	next := Identity(rel)
	if earlier.Index == next.Digest {
		return c.Notice, nil
	}
	if rel.Signature == nil || !earlier.Recalls(next) {
		return Signed{}, nil
	}
	notice := c.notice(next, []recall.Release{{Name: earlier.Name, Version: earlier.Version}})
	notice.Complete = true
	notice.Time = timeAfter(earlier)
	return sign(rel, notice)
}

// timeAfter returns the present time, or a later one if clients would not see that it follows the earlier notice.
func timeAfter(earlier recall.Notice) time.Time {
	now := time.Now().UTC().Truncate(time.Second)
	if now.After(earlier.Time) {
		return now
	}
	return earlier.Time.Add(time.Second)
}

// serves reports whether the notice moves the clients of each recalled release to rel, pinned clients included.
func (s Signed) serves(rel *publish.Release, recalled []recall.Release) bool {
	notice, err := recall.Parse(s.Data)
	if err != nil {
		return false
	}
	if rel.Signature != nil {
		if signature.Current(s.Data, s.Signature) != nil || !signature.SameKey(s.Signature, rel.Signature) {
			return false
		}
	}
	next := Identity(rel)
	return !slices.ContainsFunc(recalled, func(running recall.Release) bool { return !notice.Allows(next, running) })
}

// notice recalls the given releases, and the known versions between them and next.
func (c Channel) notice(next recall.Release, recalled []recall.Release) recall.Notice {
	notice := recall.Notice{
		Format:  recall.Format,
		Index:   next.Digest,
		Name:    next.Name,
		Version: next.Version,
	}
	var between []recall.Release
	for _, version := range c.Versions {
		known := recall.Release{Name: next.Name, Version: version}
		if order.Same(version, next.Version) || order.Older(version, next.Version) {
			// The record reaches back to the release that takes over, so no version after it is missing.
			notice.Complete = true
		}
		if !next.Follows(known) && slices.ContainsFunc(recalled, func(r recall.Release) bool { return r.Follows(known) }) {
			between = append(between, known)
		}
	}
	for _, release := range slices.Concat(recalled, between) {
		if !slices.ContainsFunc(notice.Replaces, release.Is) {
			notice.Replaces = append(notice.Replaces, release)
		}
	}
	return notice
}

func sign(rel *publish.Release, notice recall.Notice) (Signed, error) {
	data, err := notice.Marshal()
	if err != nil || rel.Signature == nil {
		return Signed{Data: data}, err
	}
	var signed []byte
	if rel.SignNotice == nil {
		err = errors.New("there is no key to sign with; set Options.SignNotice")
	} else {
		signed, err = rel.SignNotice(data)
	}
	if err == nil && !signature.SameKey(signed, rel.Signature) {
		err = errors.New("the key is not the one that signed the release")
	}
	if err != nil {
		first := notice.Replaces[0]
		return Signed{}, fault.Inputf("clients of %s %s follow only a signed recall notice, and %w",
			first.Name, first.Version, err)
	}
	return Signed{Data: data, Signature: signed}, nil
}
