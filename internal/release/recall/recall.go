// Package recall reads the notice with which a publisher moves clients to an older release, or to one of another name.
// Without one, such an index may be a stale mirror's or a replayed copy, and loaders pass over it.
package recall

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/release/order"
)

const (
	// File is the notice's name, beside the index.
	File = "recall.json"
	// SignatureFile holds its minisign signature, made with the key that signed the index.
	SignatureFile = File + ".minisig"
	// Format is the version of the notice that this package reads and writes.
	Format = 1
)

// Release names one version of a product.
type Release struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Digest is "sha256:" and the hash of its index.json. A notice does not store it.
	Digest string `json:"-"`
}

// Follows reports whether r may take the place of earlier with no notice.
func (r Release) Follows(earlier Release) bool {
	return r.Name == earlier.Name && !order.Older(r.Version, earlier.Version)
}

// Is reports whether both have one name and one version, however it is spelled.
func (r Release) Is(other Release) bool {
	return r.Name == other.Name && order.Same(r.Version, other.Version)
}

// Notice says that one release was put in the place of others on purpose. It also holds for the versions that follow
// that release, so they can be published without the key.
type Notice struct {
	Format int `json:"format"`
	// Index, Name and Version are the digest, the name and the version of the index that took over.
	Index   string `json:"index"`
	Name    string `json:"name"`
	Version string `json:"version"`
	// Replaces lists the recalled releases.
	Replaces []Release `json:"replaces"`
	// Complete is true if Replaces has every recalled version of Name, so that one which it lacks was published later.
	// Otherwise, and for other names, an entry also stands for the versions before it.
	Complete bool      `json:"complete,omitempty"`
	Time     time.Time `json:"time"`
}

// Parse reads a notice. The caller checks its signature.
func Parse(data []byte) (Notice, error) {
	var n Notice
	if err := json.Unmarshal(data, &n); err != nil {
		return Notice{}, fmt.Errorf("%s is damaged: %w", File, err)
	}
	if n.Format > Format {
		return Notice{}, fmt.Errorf("%s has format %d, which is newer than this ggmlpack reads (%d); upgrade ggmlpack",
			File, n.Format, Format)
	}
	if n.Format < 1 || n.Index == "" || n.Name == "" || len(n.Replaces) == 0 {
		return Notice{}, errors.New(File + " is not a recall notice")
	}
	return n, nil
}

// Marshal returns the notice as it is stored.
func (n Notice) Marshal() ([]byte, error) {
	data, err := json.MarshalIndent(n, "", "  ")
	return append(data, '\n'), err
}

// Allows reports whether the notice tells a client to leave the running release for the offered one.
func (n Notice) Allows(offered, running Release) bool { return n.admits(offered) && n.Recalls(running) }

// admits accepts the release that took over, and the later versions of it that were not themselves recalled.
func (n Notice) admits(offered Release) bool {
	if offered.Digest == n.Index {
		return true
	}
	named := Release{Name: n.Name, Version: n.Version}
	return offered.Follows(named) && !offered.Is(named) && !slices.ContainsFunc(n.Replaces, offered.Is)
}

// Recalls reports whether the notice turns clients away from a release.
func (n Notice) Recalls(running Release) bool {
	if n.Complete && running.Name == n.Name {
		return slices.ContainsFunc(n.Replaces, running.Is)
	}
	return slices.ContainsFunc(n.Replaces, func(replaced Release) bool { return replaced.Follows(running) })
}
