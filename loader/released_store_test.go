package loader_test

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// gone has the name under which the samples' stores know their release, whose files are lines of text. It opens no
// connection.
type gone struct{ t *testing.T }

func (gone) String() string { return "http://127.0.0.1:18417" }

func (g gone) ReadFile(_ context.Context, name string) ([]byte, error) {
	g.t.Errorf("%s was asked for", name)
	return nil, fs.ErrNotExist
}

func (g gone) OpenArchive(ctx context.Context, archive bundles.Archive, _ int64) (io.ReadCloser, error) {
	_, err := g.ReadFile(ctx, archive.Name)
	return nil, err
}

func copyOfStore(t *testing.T, samples ...string) string {
	dir := t.TempDir()
	for _, sample := range samples {
		must(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", sample))))
	}
	return dir
}

func TestStoresOfEarlierLoadersAreUsedWithoutADownload(t *testing.T) {
	for want, samples := range map[string][]string{
		"[sample 1.0.0 current false 65 []]":   {"store-b19f102"},
		"[sample 1.0.0 current true 65 [cpu]]": {"store-b19f102", "store-ledger-format-1"},
	} {
		options := []loader.Option{loader.StoreIn(copyOfStore(t, samples...)), loader.Offline()}
		versions, err := loader.Versions(t.Context(), gone{t}, options...)
		must(t, err)
		v := versions[0]
		equal(t, "version", []any{v, v.State, v.Pinned, v.Size, v.Backends}, want)
		_, err = loader.InstallAll(t.Context(), gone{t}, t.TempDir(), matrix.LinuxX64, options...)
		must(t, err)
	}
}

func TestALoaderWithoutALedgerFindsItsIndexAsItWroteIt(t *testing.T) {
	dir := copyOfStore(t, "store-b19f102")
	answers, _ := filepath.Glob(filepath.Join(dir, "v1", "answers", "index-*"))
	theirs, err := os.ReadFile(answers[0])
	must(t, err)
	history := store.At(dir).History(gone{}.String())
	first := history.Read().Versions[0]
	index, err := history.Index(first)
	must(t, err)
	openAndCompare := func(index []byte) {
		t.Helper()
		must(t,
			history.Change(t.Context(), func(l *store.Ledger) error { l.Opened = l.Add(index, nil).Digest; return nil }))
		now, err := os.ReadFile(answers[0])
		equal(t, "its index", []any{string(now), err}, []any{string(theirs), nil})
	}
	// A newer version leaves its index alone, and where it has none it gets the one that was opened.
	openAndCompare([]byte(`{"version": "2"}`))
	must(t, os.Remove(answers[0]))
	openAndCompare(index)
}
