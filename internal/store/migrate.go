package store

import (
	"io/fs"
	"os"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
)

// lastIndexPrefix starts the key of the answer in which the first loaders, which kept no ledger, stored a source's index.
const lastIndexPrefix = "index-"

// migrate returns the ledger of a source that has none, from what earlier loaders have stored of it.
func (h History) migrate() *versions.Ledger {
	if h.earlierKey != "" {
		earlier, _ := h.earlier().Read()
		return earlier.Borrow()
	}
	ledger := versions.NewLedger()
	if index, companions := h.lastIndex(); index != nil {
		ledger.Add(EntryOf(index, companions)).Inherited = now()
	}
	return ledger
}

func (h History) earlier() History { return History{store: h.store, key: h.earlierKey} }

func (h History) lastIndex() (index []byte, companions versions.Files) {
	if !h.store.Answers().Get(lastIndexPrefix+h.key, &companions) {
		return nil, nil
	}
	index = companions[bundles.IndexFile]
	delete(companions, bundles.IndexFile)
	return index, companions
}

// indexBeforeMigration returns the index of a version that migrate listed, or nil.
func (h History) indexBeforeMigration(e *versions.Entry) []byte {
	index, _ := h.lastIndex()
	if h.earlierKey != "" {
		index, _ = h.earlier().Index(e)
	}
	if fsutil.HashBytes(index) != e.Digest {
		return nil
	}
	return index
}

// rebuild lists the indexes that lie beside a lost ledger, the newest first.
func (h History) rebuild() *versions.Ledger {
	var files []fs.FileInfo
	entries, _ := os.ReadDir(h.path(""))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && digestName.MatchString(info.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	ledger := versions.NewLedger()
	for _, file := range files {
		if index, err := os.ReadFile(h.path(file.Name())); err == nil && fsutil.HashBytes(index) == file.Name() {
			ledger.Add(EntryOf(index, nil)).Inherited = now()
		}
	}
	return ledger
}
