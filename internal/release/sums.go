package release

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
)

// SumsFile is the list's name in its folder.
const SumsFile = "SHA256SUMS"

var (
	sumLine = regexp.MustCompile(`^([0-9a-f]{64}) [ *](.+?)\r?\n?$`)
	// bundleFile captures the stem of a bundle's archive or SBOM.
	bundleFile = regexp.MustCompile(`^(.+?)(\.slim|\.runtime)?\.(tar\.gz|zip|cdx\.json)$`)
)

// Sums is a folder's list of checksums, which other people's tools may write to as well.
type Sums struct {
	// Ours maps the files that ggmlpack listed to their SHA-256. Only their lines ever change.
	Ours map[string]string

	dir, text string
	wasOurs   map[string]string
}

// ReadSums reads the list in dir, if there is one. name is that of the release.
func ReadSums(dir, name string) (*Sums, error) {
	data, err := limits.Index.ReadFile(filepath.Join(dir, SumsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listed := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if match := sumLine.FindStringSubmatch(line); match != nil {
			listed[match[2]] = match[1]
		}
	}
	s := &Sums{Ours: map[string]string{}, dir: dir, text: string(data), wasOurs: map[string]string{}}
	for file, sum := range listed {
		// Our archives are always listed with their bundle's SBOM.
		bundle := bundleFile.FindStringSubmatch(file)
		ofRelease := strings.HasSuffix(strings.TrimSuffix(file, ".minisig"), ".index.json") ||
			strings.HasSuffix(file, patch.ListSuffix) || bundle != nil && listed[bundle[1]+".cdx.json"] != ""
		if IsPartArchive(file) || patch.IsFile(file) || ofRelease && strings.HasPrefix(file, name+"-") {
			s.wasOurs[file] = sum
			if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
				s.Ours[file] = sum
			}
		}
	}
	return s, nil
}

// Drop takes a file of ours off the list.
func (s *Sums) Drop(name string) {
	s.wasOurs[name] = ""
	delete(s.Ours, name)
}

// Write stores other people's lines as they were, and then ours in order of name.
func (s *Sums) Write() error {
	if maps.Equal(s.Ours, s.wasOurs) {
		return nil
	}
	var text strings.Builder
	for line := range strings.Lines(s.text) {
		if match := sumLine.FindStringSubmatch(line); match != nil {
			if _, was := s.wasOurs[match[2]]; was || s.Ours[match[2]] != "" {
				continue
			}
		}
		text.WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Ours)) {
		fmt.Fprintf(&text, "%s  %s\n", s.Ours[name], name)
	}
	if text.String() == s.text {
		return nil
	}
	return fsutil.WriteFile(filepath.Join(s.dir, SumsFile), []byte(text.String()))
}
