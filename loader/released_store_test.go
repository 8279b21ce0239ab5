package loader_test

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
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
