package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

const (
	ledgerFile = "versions.json"
	// ledgerCopy keeps pins and roll-backs through damage to the ledger.
	ledgerCopy = "versions.copy.json"
)

// History keeps the versions that one source has given: a ledger, and each version's index under its digest.
type History struct {
	store *Store
	key   string
	// earlierKey is set where loaders have stored this source under another name.
	earlierKey string
}

// History returns the history of a source. variant tells apart sources of one name, and may be "".
func (s *Store) History(source, variant string) History {
	if variant == "" {
		return History{store: s, key: memo.Key(source)}
	}
	return History{store: s, key: memo.Key(source, variant), earlierKey: memo.Key(source)}
}

// Key tells the histories of one store apart.
func (h History) Key() string { return h.key }

func (h History) path(name string) string {
	return filepath.Join(h.store.dir, releasesDir, h.key, name)
}

// errNewerLedger marks a ledger that must be neither read nor replaced.
var errNewerLedger = errors.New("which is newer than this program reads; upgrade it")

// Read always returns a ledger. The error, if any, says why that is not the one that was written.
func (h History) Read() (*versions.Ledger, error) {
	if h.store.missing != nil {
		return versions.NewLedger(), nil //nolint:nilerr // With no folder, nothing was ever written.
	}
	ledger, err := h.readFile(ledgerFile)
	switch {
	case err == nil:
		return ledger, nil
	case errors.Is(err, errNewerLedger):
		return versions.NewLedger(), err
	}
	ledger, copyErr := h.readFile(ledgerCopy)
	switch {
	case copyErr == nil:
		return ledger, fmt.Errorf("%w; its copy is used", err)
	case errors.Is(err, fs.ErrNotExist) && errors.Is(copyErr, fs.ErrNotExist):
		return h.migrate(), nil
	}
	return h.rebuild(), fmt.Errorf("%w; the stored versions are kept, but any pin or roll-back must be made again", err)
}

func (h History) readFile(name string) (*versions.Ledger, error) {
	text, err := os.ReadFile(h.path(name))
	if err != nil {
		return nil, err
	}
	var ledger versions.Ledger
	err = json.Unmarshal(text, &ledger)
	if ledger.Format > versions.Format {
		return nil, fmt.Errorf("%s has format %d, %w", h.path(name), ledger.Format, errNewerLedger)
	}
	if err != nil || ledger.Format != versions.Format {
		return nil, fmt.Errorf("%s is damaged", h.path(name))
	}
	ledger.Versions = base.Filter(ledger.Versions, func(e *versions.Entry) bool {
		return e != nil && digestName.MatchString(e.Digest)
	})
	ledger.Upgrade(now())
	return &ledger, nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// EntryOf returns the ledger's view of an index that was read with these files.
func EntryOf(index []byte, companions versions.Files) versions.Entry {
	var head struct {
		Name    string
		Version string
		GGML    bundles.Source
	}
	_ = json.Unmarshal(base.Text(index), &head)
	return versions.Entry{
		Digest:     fsutil.HashBytes(index),
		Name:       head.Name,
		Version:    head.Version,
		GGML:       head.GGML.Version,
		Fetched:    now(),
		Companions: []versions.Files{companions},
	}
}

// Index returns a version's index.
func (h History) Index(e *versions.Entry) ([]byte, error) {
	data, err := os.ReadFile(h.path(e.Digest))
	if errors.Is(err, fs.ErrNotExist) {
		data = h.indexBeforeMigration(e)
	} else if err != nil {
		return nil, err
	}
	if fsutil.HashBytes(data) != e.Digest {
		return nil, fmt.Errorf("the stored index of %s is damaged", e)
	}
	return data, nil
}

// Change edits the ledger as one step among all processes, and writes only if that changed it. edit may run twice.
// indexes holds, by digest, those of the versions that it may add.
func (h History) Change(ctx context.Context, indexes map[string][]byte, edit func(*versions.Ledger) error) error {
	if _, changed, err := h.draft(indexes, edit); err != nil || !changed {
		return err
	}
	unlock, err := h.store.lockLedgers(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	ledger, changed, err := h.draft(indexes, edit)
	if err != nil || !changed {
		return err
	}
	return h.store.Explain(h.write(ledger, indexes))
}

func (h History) draft(
	indexes map[string][]byte,
	edit func(*versions.Ledger) error,
) (ledger *versions.Ledger, changed bool, err error) {
	if h.store.missing != nil {
		return nil, false, h.store.missing
	}
	before, _ := os.ReadFile(h.path(ledgerFile))
	ledger, err = h.Read()
	if errors.Is(err, errNewerLedger) {
		return nil, false, err
	}
	if err := edit(ledger); err != nil {
		return nil, false, err
	}
	after, err := json.Marshal(ledger)
	return ledger, !bytes.Equal(before, after) || len(h.unwritten(ledger, indexes)) > 0, err
}

// unwritten returns those of the indexes that the ledger names and the store lacks.
func (h History) unwritten(ledger *versions.Ledger, indexes map[string][]byte) map[string][]byte {
	lacking := map[string][]byte{}
	for _, e := range ledger.Versions {
		index := indexes[e.Digest]
		if index == nil && memo.Stamp(h.path(e.Digest)) == "" {
			index = h.indexBeforeMigration(e)
		}
		if index == nil {
			continue
		}
		if stored, _ := os.ReadFile(h.path(e.Digest)); !bytes.Equal(stored, index) {
			lacking[e.Digest] = index
		}
	}
	return lacking
}

// write stores each index before the ledger that names it, and afterwards removes those that it no longer names.
func (h History) write(ledger *versions.Ledger, indexes map[string][]byte) error {
	for digest, index := range h.unwritten(ledger, indexes) {
		if err := fsutil.WriteFile(h.path(digest), index); err != nil {
			return err
		}
	}
	text, err := json.Marshal(ledger)
	if err != nil {
		return err
	}
	for _, name := range []string{ledgerFile, ledgerCopy} {
		if err := fsutil.WriteFile(h.path(name), text); err != nil {
			return err
		}
	}
	files, _ := os.ReadDir(h.path(""))
	for _, file := range files {
		if name := file.Name(); digestName.MatchString(name) && ledger.Find(name) == nil || isTemporary(name) {
			err = errors.Join(err, os.Remove(h.path(name)))
		}
	}
	return err
}

// Use marks a version as running, for as long as the store's holds last.
func (h History) Use(digest string) {
	h.store.hold(versionLock(digest))
	touch(h.path(""))
}

func versionLock(digest string) string { return "version-" + digest[:32] }
