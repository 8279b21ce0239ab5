package store

import (
	"maps"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// sharedPrefix starts the key of the answer in which a loader that keeps no ledger has a source's last index.
// Such loaders share the store for as long as applications hold them.
const sharedPrefix = "index-"

// Shared is what a ledger knows of that answer.
type Shared struct {
	Stamp string `json:"stamp"`
	// Ours is the digest of the index in it, unless an older loader put it there.
	Ours string `json:"ours,omitempty"`
}

func (h History) sharedStamp() string {
	return memo.Stamp(filepath.Join(string(h.store.Answers()), sharedPrefix+h.key))
}

// importShared lists what an older loader has fetched since the ledger was written.
func (h History) importShared(ledger *Ledger) {
	stamp := h.sharedStamp()
	if stamp == ledger.Shared.Stamp {
		return
	}
	ledger.Shared = Shared{Stamp: stamp}
	var files map[string][]byte
	if h.store.Answers().Get(sharedPrefix+h.key, &files) && files[bundles.IndexFile] != nil {
		index := files[bundles.IndexFile]
		delete(files, bundles.IndexFile)
		ledger.Add(index, files)
	}
}

// exportShared lets an older loader start offline from the version that was opened last. What such a loader fetched
// itself stays, as it may need that very version.
func (h History) exportShared(ledger *Ledger) {
	v := ledger.Find(ledger.Opened)
	shared := ledger.Shared
	if v == nil || len(v.Companions) == 0 || shared.Ours == v.Digest || shared.Stamp != "" && shared.Ours == "" {
		return
	}
	if index, err := h.Index(v); err == nil {
		files := map[string][]byte{bundles.IndexFile: index}
		maps.Copy(files, v.Companions[0])
		h.store.Answers().Put(sharedPrefix+h.key, files)
		ledger.Shared = Shared{h.sharedStamp(), v.Digest}
	}
}
