// Package sums reads and writes SHA256SUMS, in the form that `sha256sum --check` takes.
package sums

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/fsutil"
)

// File is the list's name in its folder.
const File = "SHA256SUMS"

// List maps the names of a folder's files to their SHA-256.
type List map[string]string

// Read returns the list in dir, less the files that are gone. It is empty if there is none.
func Read(dir string) (List, error) {
	data, err := os.ReadFile(filepath.Join(dir, File))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	list := List{}
	for line := range strings.Lines(string(data)) {
		sum, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		// The character after the space marks text or binary mode.
		if len(sum) != 64 || len(rest) < 2 {
			continue
		}
		if _, err := os.Stat(filepath.Join(dir, rest[1:])); err == nil {
			list[rest[1:]] = sum
		}
	}
	return list, nil
}

// Write stores the list in dir, unless it is there already.
func (l List) Write(dir string) error {
	var text bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(l)) {
		fmt.Fprintf(&text, "%s  %s\n", l[name], name)
	}
	path := filepath.Join(dir, File)
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, text.Bytes()) {
		return nil
	}
	return fsutil.WriteFile(path, text.Bytes())
}
