// Package download copies a whole published release into a release folder, byte for byte.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
)

const parallelParts = 4

// Verify judges an index before any part is fetched. signature is nil if there is none.
type Verify func(index, signature []byte) error

// Release fills the empty folder dir with the source's parts, index, signature and recall notice.
func Release(ctx context.Context, source loader.Source, dir string, verify Verify, progress *ui.Progress) error {
	files, err := readSmallFiles(ctx, source)
	if err != nil {
		return err
	}
	if err := verify(files[bundles.IndexFile], files[signature.File]); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	index, err := bundles.Parse(files[bundles.IndexFile])
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	if err := checkWhole(ctx, source, index); err != nil {
		return err
	}
	if err := fetchParts(ctx, source, index, dir, progress); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	for name, data := range files {
		if err := fsutil.WriteFile(filepath.Join(dir, name), data); err != nil {
			return err
		}
	}
	return nil
}

func readFile(ctx context.Context, source loader.Source, name string) (data []byte, err error) {
	err = store.Retry.Do(ctx, nil, func() (bool, error) {
		if data, err = source.ReadFile(ctx, name); err != nil {
			return false, store.FromSource(err)
		}
		return false, nil
	})
	return data, err
}

func readSmallFiles(ctx context.Context, source loader.Source) (map[string][]byte, error) {
	index, err := readFile(ctx, source, bundles.IndexFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Inputf("%s is not a release (%w)", source, err)
	}
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{bundles.IndexFile: index}
	for _, name := range []string{signature.File, recall.File, recall.SignatureFile} {
		data, err := readFile(ctx, source, name)
		switch {
		case err == nil:
			files[name] = data
		// A bucket that may not be listed answers 403 for a file that it lacks.
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
			return nil, err
		}
	}
	return files, nil
}

// checkWhole refuses a reference that holds only some of its index's bundles, as a backend's tag does.
func checkWhole(ctx context.Context, source loader.Source, index *bundles.Index) error {
	partial, ok := source.(interface{ HeldFile() string })
	if !ok {
		return nil
	}
	list, err := readFile(ctx, source, partial.HeldFile())
	if err != nil {
		return err
	}
	held := strings.Fields(string(list))
	for _, bundle := range index.Bundles {
		if !slices.Contains(held, bundle.String()) {
			return fault.Inputf("%s holds only a part of its release, and lacks %s; name the tag of the whole release",
				source, bundle)
		}
	}
	return nil
}

func fetchParts(
	ctx context.Context,
	source loader.Source,
	index *bundles.Index,
	dir string,
	progress *ui.Progress,
) error {
	// A store knows how to resume a download and check it. This one keeps nothing.
	scratch := filepath.Join(dir, fsutil.TempPrefix+"downloads")
	defer os.RemoveAll(scratch)
	downloads := store.At(scratch)
	defer progress.EndTransfers()
	fetching, ctx := errgroup.WithContext(ctx)
	fetching.SetLimit(parallelParts)
	for _, part := range index.Parts {
		open := func(ctx context.Context, offset int64) (io.ReadCloser, error) {
			return source.OpenArchive(ctx, part.Archive, offset)
		}
		show := func(done int64) { progress.Transfer(part.ID, done, part.Archive.Size) }
		save := func(content io.Reader) error {
			return fsutil.Write(filepath.Join(dir, part.Archive.Name), func(w io.Writer) error {
				_, err := io.Copy(w, content)
				return err
			})
		}
		fetching.Go(func() error { return downloads.Download(ctx, part.Archive, open, show, save) })
	}
	return fetching.Wait()
}
