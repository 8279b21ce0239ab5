package sharing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// tagPrefix starts each entry's tag with the version of the stored form: an image whose one layer is the entry's
// folder.
const tagPrefix = "part1-"

// Pull copies the entry for key into local, and reports whether the registry had it.
// arriving hears of the bytes so far.
func (r *Remote) Pull(
	ctx context.Context,
	key cache.Key,
	local cache.Parts,
	arriving func(done, total int64),
) (found bool, err error) {
	return r.fetch(ctx, tagPrefix+string(key), func(layer io.Reader, size int64) error {
		defer arriving(size, size)
		counted := io.TeeReader(layer, &counter{report: func(done int64) { arriving(done, size) }})
		_, err := local.Put(key, func(dir string) (any, error) { return extractEntry(counted, dir) })
		return err
	})
}

type counter struct {
	done   int64
	report func(done int64)
}

func (c *counter) Write(p []byte) (int, error) {
	c.done += int64(len(p))
	c.report(c.done)
	return len(p), nil
}

func extractEntry(layer io.Reader, dir string) (note json.RawMessage, err error) {
	var entry cache.Entry
	found := map[string]string{}
	walker := unpack.Walker{Formats: unpack.Light, Visit: func(file unpack.Entry, content io.Reader) error {
		if !file.Mode.IsRegular() || !filepath.IsLocal(file.Name) || filepath.Base(file.Name) != file.Name {
			return fmt.Errorf("it holds the path %q", file.Name)
		}
		if file.Name == cache.EntryFile {
			return json.NewDecoder(io.LimitReader(content, 1<<20)).Decode(&entry)
		}
		return fsutil.Write(filepath.Join(dir, file.Name), func(w io.Writer) error {
			hasher := fsutil.NewHasher()
			_, err := io.Copy(io.MultiWriter(w, hasher), content)
			found[file.Name] = hasher.SHA256()
			return err
		})
	}}
	if err = walker.Stream(layer); err == nil {
		// The layer's digest is compared only once its last byte has been read.
		_, err = io.Copy(io.Discard, layer)
	}
	if err == nil && !maps.Equal(found, entry.Files) {
		err = errors.New("its files are not those that it lists")
	}
	return entry.Note, err
}

// Has reports whether the registry is known to have an entry for key.
func (r *Remote) Has(ctx context.Context, key cache.Key) bool {
	return r.HasTag(ctx, tagPrefix+string(key))
}

// Push uploads an entry unless the registry has one for key.
func (r *Remote) Push(ctx context.Context, key cache.Key, entry *cache.Entry) error {
	if r.Has(ctx, key) {
		return nil
	}
	scratch, err := os.MkdirTemp(filepath.Dir(entry.Dir), fsutil.TempPrefix+"*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	packed := filepath.Join(scratch, "layer")
	if err := fsutil.Write(packed, func(w io.Writer) error { return pack(entry, w) }); err != nil {
		return err
	}
	layer, err := tarball.LayerFromFile(packed, tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return err
	}
	return r.store(ctx, tagPrefix+string(key), layer)
}

func pack(e *cache.Entry, w io.Writer) error {
	out := archive.NewTarGz(w)
	add := func(name string) error {
		file, err := os.Open(e.Path(name))
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		return out.Add(archive.Entry{Path: name, Mode: 0o644, Size: info.Size()}, file)
	}
	for _, name := range append([]string{cache.EntryFile}, slices.Sorted(maps.Keys(e.Files))...) {
		if err := add(name); err != nil {
			return errors.Join(err, out.Close())
		}
	}
	return out.Close()
}
