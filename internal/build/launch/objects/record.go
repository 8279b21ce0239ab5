package objects

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
)

// Record is a folder in a tree.
// It holds what another machine needs in order to skip the step that last made one output.
type Record string

const (
	ranFile     = "ran"
	entryPrefix = "entry-"
)

func recordsIn(tree string) string   { return filepath.Join(tree, "steps") }
func journalPath(tree string) string { return filepath.Join(recordsIn(tree), "journal") }

func newRecord(tree, output string) (Record, error) {
	output, err := filepath.Abs(output)
	dir := filepath.Join(recordsIn(tree), fsutil.HashBytes([]byte(output))[:32])
	return Record(dir), errors.Join(err, os.RemoveAll(dir), os.MkdirAll(dir, 0o755))
}

// Records returns those of a tree's outputs, whichever build made them.
func Records(tree string) []Record {
	var records []Record
	children, _ := os.ReadDir(recordsIn(tree))
	for _, child := range children {
		if child.IsDir() {
			records = append(records, Record(filepath.Join(recordsIn(tree), child.Name())))
		}
	}
	return records
}

// Path returns where one of the record's files lies.
func (r Record) Path(name string) string { return filepath.Join(string(r), name) }

func (r Record) markRan() error { return os.WriteFile(r.Path(ranFile), nil, 0o644) }

// Ran reports whether the step really ran, since [Record.MarkShared] if that was called.
func (r Record) Ran() bool {
	_, err := os.Stat(r.Path(ranFile))
	return err == nil
}

// MarkShared notes that the record has reached a shared cache.
func (r Record) MarkShared() { _ = os.Remove(r.Path(ranFile)) }

var ccacheKey = regexp.MustCompile(`^[0-9a-f]{40}$`)

// Contents returns the names of ccache's entries in the record, and the keys that the step gave to [UseEntry].
func (r Record) Contents() (objects []string, entries []cache.Key) {
	files, _ := os.ReadDir(string(r))
	for _, file := range files {
		if key, ok := strings.CutPrefix(file.Name(), entryPrefix); ok {
			entries = append(entries, cache.Key(key))
		} else if ccacheKey.MatchString(file.Name()) {
			objects = append(objects, file.Name())
		}
	}
	return objects, entries
}

func (s Settings) note(st step, ran bool) error {
	journal, err := os.OpenFile(journalPath(s.Tree), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	name := strings.NewReplacer(s.Source+"/", "", s.Tree+"/", "", s.Cache+"/", "").Replace(st.source)
	_, err = fmt.Fprintln(journal, ran, name)
	return errors.Join(err, journal.Close())
}

// Journal tells which source files were compiled in a tree since [Settings.Prepare], and how many steps were reused.
func Journal(tree string) (compiled []string, reused int) {
	text, _ := os.ReadFile(journalPath(tree))
	for line := range strings.Lines(string(text)) {
		if name, ran := strings.CutPrefix(strings.TrimSpace(line), "true "); ran {
			compiled = append(compiled, name)
		} else {
			reused++
		}
	}
	slices.Sort(compiled)
	return compiled, reused
}
