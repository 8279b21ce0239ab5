package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

const (
	ledgerFile   = "versions.json"
	ledgerFormat = 1
)

// History keeps the versions that one source has given: a ledger, and each version's index under its digest.
type History struct {
	store *Store
	key   string
}

// History returns the history of the source with this name.
func (s *Store) History(source string) History { return History{s, memo.Key(source)} }

func (h History) path(name string) string {
	return filepath.Join(h.store.dir, releasesDir, h.key, name)
}

// Read returns the ledger. One that is absent, damaged or of a newer format reads as empty.
func (h History) Read() *Ledger {
	ledger, _, _ := h.read()
	return ledger
}

func (h History) read() (ledger *Ledger, text []byte, err error) {
	ledger = (&Ledger{Format: ledgerFormat})
	if h.store.missing != nil {
		return ledger, nil, h.store.missing
	}
	text, _ = os.ReadFile(h.path(ledgerFile))
	var stored Ledger
	switch damage := json.Unmarshal(text, &stored); {
	case stored.Format > ledgerFormat:
		err = fmt.Errorf("%s has format %d, which is newer than this program reads; upgrade it",
			h.path(ledgerFile), stored.Format)
	case damage == nil && stored.Format == ledgerFormat:
		ledger = &stored
		ledger.Versions = slices.DeleteFunc(
			ledger.Versions,
			func(v *Version) bool { return v == nil || !digestName.MatchString(v.Digest) },
		)
	}
	h.importShared(ledger)
	return ledger, text, err
}

// Index returns a version's index.
func (h History) Index(v *Version) ([]byte, error) {
	if v.index != nil {
		return v.index, nil
	}
	data, err := os.ReadFile(h.path(v.Digest))
	if err == nil && fsutil.HashBytes(data) != v.Digest {
		_ = os.Remove(h.path(v.Digest))
		return nil, fmt.Errorf("the stored index of %s %s is damaged", v.Name, v.Version)
	}
	return data, err
}

// Change edits the ledger as one step among all processes, and writes only if that changed it. edit may run twice.
func (h History) Change(ctx context.Context, edit func(*Ledger) error) error {
	if _, changed, err := h.draft(edit); err != nil || !changed {
		return err
	}
	unlock, err := fsutil.Lock(ctx, h.store.lockPath(h.key), nil)
	if err != nil {
		return h.store.Explain(err)
	}
	defer unlock()
	ledger, changed, err := h.draft(edit)
	if err != nil || !changed {
		return err
	}
	return h.store.Explain(h.write(ledger))
}

func (h History) draft(edit func(*Ledger) error) (ledger *Ledger, changed bool, err error) {
	ledger, before, err := h.read()
	if err == nil {
		err = edit(ledger)
	}
	if err != nil {
		return nil, false, err
	}
	after, err := json.Marshal(ledger)
	return ledger, !bytes.Equal(before, after) || slices.ContainsFunc(ledger.Versions, h.needsIndex), err
}

func (h History) needsIndex(v *Version) bool {
	return v.index != nil && memo.Stamp(h.path(v.Digest)) == ""
}

// write stores each index before the ledger that names it, and afterwards removes those that it no longer names.
func (h History) write(ledger *Ledger) error {
	for _, v := range ledger.Versions {
		if h.needsIndex(v) {
			if err := fsutil.WriteFile(h.path(v.Digest), v.index); err != nil {
				return err
			}
		}
	}
	h.exportShared(ledger)
	text, err := json.Marshal(ledger)
	if err == nil {
		err = fsutil.WriteFile(h.path(ledgerFile), text)
	}
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(h.path(""))
	for _, entry := range entries {
		if name := entry.Name(); digestName.MatchString(name) && ledger.Find(name) == nil || isTemporary(name) {
			err = errors.Join(err, os.Remove(h.path(name)))
		}
	}
	return err
}
