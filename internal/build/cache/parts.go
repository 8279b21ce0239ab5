// Package cache keeps the results of work under the hash of that work's inputs, and holds the cache folder to a size.
package cache

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// Inputs names everything that a result depends on.
type Inputs map[string]string

// Key is the hash of Inputs, never of a result.
type Key string

// Key hashes the inputs.
func (in Inputs) Key() Key {
	// A map of strings always encodes, with its keys in order.
	data, _ := json.Marshal(in)
	return Key(fsutil.HashBytes(data)[:32])
}

// Changed lists the inputs whose values differ from those in before.
func (in Inputs) Changed(before Inputs) []string {
	both := maps.Clone(in)
	maps.Copy(both, before)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return in[name] == before[name] })
}

// Parts is a folder of entries that many processes can share. A damaged entry is a miss.
type Parts struct{ Dir string }

// Entry is a stored result.
type Entry struct {
	Dir string `json:"-"`
	// Files maps each file's name to its SHA-256.
	Files map[string]string `json:"files"`
	// Note is whatever else the work found out.
	Note json.RawMessage `json:"note,omitempty"`
}

// EntryFile is the record that makes a folder an entry.
const EntryFile = "entry.json"

// Path returns where one of the entry's files lies.
func (e *Entry) Path(name string) string { return filepath.Join(e.Dir, name) }

// EntryDir returns where the entry for key lies, or would.
func (c Parts) EntryDir(key Key) string { return filepath.Join(c.Dir, string(key)) }

// Get returns the entry for key, with its note decoded into note, or nil if there is no intact one.
func (c Parts) Get(key Key, note any) *Entry {
	entry := &Entry{Dir: c.EntryDir(key)}
	fsutil.MarkUsed(entry.Dir)
	data, err := os.ReadFile(entry.Path(EntryFile))
	if err != nil || json.Unmarshal(data, entry) != nil || entry.Files == nil || json.Unmarshal(entry.Note, note) != nil {
		return nil
	}
	for name, want := range entry.Files {
		if sum, _, err := fsutil.HashFile(entry.Path(name)); err != nil || sum != want {
			return nil
		}
	}
	return entry
}

// Put stores the files that fill writes into a folder, and the note that it returns.
// Files land before the record that names them, so a reader sees a whole entry or none.
func (c Parts) Put(key Key, fill func(dir string) (note any, err error)) (*Entry, error) {
	entry := &Entry{Dir: c.EntryDir(key), Files: map[string]string{}}
	if err := os.MkdirAll(c.Dir, 0o755); err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp(c.Dir, fsutil.TempPrefix+"*")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	note, err := fill(temp)
	if err != nil {
		return nil, err
	}
	if entry.Note, err = json.Marshal(note); err != nil {
		return nil, err
	}
	fsutil.MarkUsed(entry.Dir)
	files, err := os.ReadDir(temp)
	if err := errors.Join(err, os.MkdirAll(entry.Dir, 0o755)); err != nil {
		return nil, err
	}
	for _, file := range files {
		path := filepath.Join(temp, file.Name())
		entry.Files[file.Name()], _, err = fsutil.HashFile(path)
		if err := errors.Join(err, fsutil.Rename(path, entry.Path(file.Name()))); err != nil {
			return nil, err
		}
	}
	data, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	return entry, fsutil.WriteFile(entry.Path(EntryFile), data)
}

// Remember returns the note and entry stored for the inputs, and calls compute to make them if there are none.
func Remember[T any](c Parts, inputs Inputs, compute func(dir string) (T, error)) (T, *Entry, error) {
	var note T
	key := inputs.Key()
	if entry := c.Get(key, &note); entry != nil {
		return note, entry, nil
	}
	entry, err := c.Put(key, func(dir string) (any, error) {
		var err error
		note, err = compute(dir)
		return note, err
	})
	return note, entry, err
}

// SelfHash identifies this build of ggmlpack. It keys the cheap results that our own code decides, such as an audit's
// verdict, and never a compile.
var SelfHash = sync.OnceValue(func() string {
	if path, err := os.Executable(); err == nil {
		if sum, _, err := fsutil.HashFile(path); err == nil {
			return sum
		}
	}
	return rand.Text()
})
