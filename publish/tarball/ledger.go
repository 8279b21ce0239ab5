package tarball

import (
	"encoding/json"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
)

const (
	ledgerFile   = ".packed.json"
	ledgerFormat = 1
)

// ledger remembers what each archive of a folder was made from. Losing it costs only time.
type ledger struct {
	Format   int               `json:"format"`
	Archives map[string]record `json:"archives"`
}

type record struct {
	// Release is NAME-VERSION.
	Release string `json:"release"`
	Key     string `json:"key"`
	SHA256  string `json:"sha256"`
}

func readLedger(dir string) ledger {
	var l ledger
	data, err := limits.Index.ReadFile(filepath.Join(dir, ledgerFile))
	if err != nil || json.Unmarshal(data, &l) != nil || l.Format != ledgerFormat || l.Archives == nil {
		return ledger{Format: ledgerFormat, Archives: map[string]record{}}
	}
	return l
}

func (l ledger) write(dir string) error {
	data, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	return fsutil.WriteFile(filepath.Join(dir, ledgerFile), append(data, '\n'))
}

// untouched reports whether the named file still has the bytes that were written, and gives their size.
func (l ledger) untouched(dir, name string) (size int64, ok bool) {
	sum, size, err := fsutil.HashFile(filepath.Join(dir, name))
	return size, err == nil && sum == l.Archives[name].SHA256
}
