package succession

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/order"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/publish"
)

// ReadFolder returns what a served folder holds. It fails if that has the release's version with other bytes.
func ReadFolder(rel *publish.Release, dir string) (Channel, error) {
	var channel Channel
	var err error
	if channel.Versions, err = folderVersions(rel, dir); err != nil {
		return channel, err
	}
	if channel.Current, err = readIndex(rel, dir, bundles.IndexFile); err != nil {
		return channel, err
	}
	signed, err := readOptional(dir, signature.File)
	if err != nil {
		return channel, err
	}
	channel.Signed = signed != nil
	if channel.Notice.Data, err = readOptional(dir, recall.File); err != nil {
		return channel, err
	}
	channel.Notice.Signature, err = readOptional(dir, recall.SignatureFile)
	return channel, err
}

// CheckFolder fails if the release's version was published in dir with other bytes.
func CheckFolder(rel *publish.Release, dir string) error {
	_, err := folderVersions(rel, dir)
	return err
}

// folderVersions lists the versions of the release's name that dir keeps or has kept, and checks the release's own.
func folderVersions(rel *publish.Release, dir string) ([]string, error) {
	names, err := release.KeptIndexes(dir)
	if err != nil {
		return nil, fault.Inputf("cannot publish to %s: %w", dir, err)
	}
	var versions []string
	for _, name := range names {
		version, named := strings.CutPrefix(strings.TrimSuffix(name, release.KeptSuffix), rel.Index.Name+"-")
		if !named {
			continue
		}
		versions = append(versions, version)
		if order.Same(version, rel.Index.Version) {
			if _, err := readIndex(rel, dir, name); err != nil {
				return nil, err
			}
		}
	}
	removed, err := ReadRemoved(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range removed.Versions {
		if entry.Name != rel.Index.Name {
			continue
		}
		versions = append(versions, entry.Version)
		if order.Same(entry.Version, rel.Index.Version) && entry.Index != rel.Digest() {
			return nil, Taken(entry.Name, entry.Version, "in "+dir)
		}
	}
	return versions, nil
}

// readIndex returns the release whose index dir holds under the name, or nil.
// It fails if that is rel's version with other bytes.
func readIndex(rel *publish.Release, dir, name string) (*recall.Release, error) {
	data, err := readOptional(dir, name)
	if data == nil {
		return nil, err
	}
	index, err := bundles.Parse(data)
	if err != nil {
		return nil, fault.Inputf("%s has a file %s that is not a release's index; choose another folder", dir, name)
	}
	there := recall.Release{Name: index.Name, Version: index.Version}
	sameVersion := there.Is(Identity(rel)) || name == release.KeptIndex(rel.Index)
	if sameVersion && !bytes.Equal(data, rel.IndexData) {
		return nil, Taken(there.Name, there.Version, "in "+dir)
	}
	return &there, nil
}

// readOptional returns nil for a file that does not exist.
func readOptional(dir, name string) ([]byte, error) {
	data, err := limits.Index.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fault.Inputf("cannot publish to %s: %w", dir, err)
	}
	return data, nil
}

// RemovedFile lists the versions that a served folder no longer keeps, so that none can return with other bytes.
const RemovedFile = "removed-versions.json"

const removedFormat = 1

// Removed is the content of [RemovedFile].
type Removed struct {
	Format   int              `json:"format"`
	Versions []RemovedVersion `json:"versions"`
}

// RemovedVersion gives the digest that a version's index had.
type RemovedVersion struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Index   string `json:"index"`
}

// ReadRemoved reads the list in dir, which is empty if there is none.
func ReadRemoved(dir string) (Removed, error) {
	data, err := readOptional(dir, RemovedFile)
	if data == nil {
		return Removed{Format: removedFormat}, err
	}
	var removed Removed
	path := filepath.Join(dir, RemovedFile)
	if json.Unmarshal(data, &removed) != nil || removed.Format < 1 {
		return removed, release.InTheWay(path, publish.ErrTaken)
	}
	if removed.Format > removedFormat {
		return removed, fault.Inputf("%s has format %d, which is newer than this ggmlpack reads (%d); upgrade ggmlpack",
			path, removed.Format, removedFormat)
	}
	return removed, nil
}
