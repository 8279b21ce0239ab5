package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release/order"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/succession"
)

const keptSuffix = "." + bundles.IndexFile

// keptIndex names the copy of a version's index that stays when a later version takes over index.json.
func keptIndex(index *bundles.Index) string { return index.Name + "-" + index.Version + keptSuffix }

// keptVersions lists the versions of the named release that have a kept index in dir, by the files' names.
func keptVersions(dir, name string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Inputf("cannot publish to %s: %w", dir, err)
	}
	var versions []string
	for _, entry := range entries {
		rest, named := strings.CutPrefix(entry.Name(), name+"-")
		if version, kept := strings.CutSuffix(rest, keptSuffix); named && kept {
			versions = append(versions, version)
		}
	}
	return versions, nil
}

// readOptional returns nil for a file that does not exist.
func readOptional(dir, name string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Inputf("cannot publish to %s: %w", dir, err)
	}
	return data, nil
}

// checkIndex returns the index that dir holds under the name, or nil. It fails if that is rel's version with other bytes.
func checkIndex(rel *publish.Release, dir, name string) (*recall.Release, error) {
	data, err := readOptional(dir, name)
	if data == nil {
		return nil, err
	}
	index, err := bundles.Parse(data)
	if err != nil {
		return nil, fault.Inputf("%s has a file %s that is not a release's index; choose another folder", dir, name)
	}
	there := recall.Release{Name: index.Name, Version: index.Version}
	taken := there.Is(succession.Identity(rel)) || name == keptIndex(rel.Index)
	if taken && !bytes.Equal(data, rel.IndexData) {
		return nil, succession.Taken(there.Name, there.Version, "in "+dir)
	}
	return &there, nil
}

// checkDestination fails unless the release may go into dir. It returns the recall notice that must lie there afterwards.
func checkDestination(rel *publish.Release, dir string) (succession.Signed, error) {
	there, _ := os.Stat(dir)
	if home, _ := os.Stat(rel.Dir); os.SameFile(home, there) {
		return succession.Signed{}, fault.Inputf("%s is the release itself; name another folder", dir)
	}
	channel, err := readChannel(rel, dir)
	if err != nil {
		return succession.Signed{}, err
	}
	notice, err := channel.Next(rel)
	if err != nil {
		return succession.Signed{}, fmt.Errorf("cannot publish to %s: %w", dir, err)
	}
	return notice, nil
}

func readChannel(rel *publish.Release, dir string) (succession.Channel, error) {
	var channel succession.Channel
	var err error
	if channel.Versions, err = keptVersions(dir, rel.Index.Name); err != nil {
		return channel, err
	}
	for _, version := range channel.Versions {
		if order.Same(version, rel.Index.Version) {
			if _, err := checkIndex(rel, dir, rel.Index.Name+"-"+version+keptSuffix); err != nil {
				return channel, err
			}
		}
	}
	if channel.Current, err = checkIndex(rel, dir, bundles.IndexFile); err != nil {
		return channel, err
	}
	if channel.Notice.Data, err = readOptional(dir, recall.File); err != nil {
		return channel, err
	}
	channel.Notice.Signature, err = readOptional(dir, recall.SignatureFile)
	return channel, err
}

// noticeFiles returns the files of the recall notice, if there is one.
func noticeFiles(notice succession.Signed) []file {
	var files []file
	if notice.Data != nil {
		files = append(files, inMemory(recall.File, notice.Data))
	}
	if notice.Signature != nil {
		files = append(files, inMemory(recall.SignatureFile, notice.Signature))
	}
	return files
}

// removeOldNotice removes the files of an earlier notice that the new one does not have.
func removeOldNotice(dir string, notice succession.Signed) error {
	for name, wanted := range map[string][]byte{recall.File: notice.Data, recall.SignatureFile: notice.Signature} {
		if wanted != nil {
			continue
		}
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
