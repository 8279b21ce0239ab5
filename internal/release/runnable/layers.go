package runnable

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// layers returns one layer for each part, and last the index that makes their sum an installed folder.
// A part's layer depends on that part alone, so a runtime that two versions share is stored and pulled once.
func (m *maker) layers(ctx context.Context, layout *unpack.Layout) ([]Layer, error) {
	var layers []Layer
	for _, part := range layout.Parts {
		layer, err := m.partLayer(ctx, layout, part)
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	index, err := layout.Index.Marshal()
	if err != nil {
		return nil, err
	}
	last, err := m.writeLayer(layout.Index.Bundles[0].String()+" index", func(out archive.Writer) error {
		entry := archive.Entry{Path: path.Join(m.folder(), bundles.InstalledFile), Mode: 0o644, Size: int64(len(index))}
		return out.Add(entry, bytes.NewReader(index))
	})
	return append(layers, last), err
}

func (m *maker) partLayer(ctx context.Context, layout *unpack.Layout, part bundles.Part) (Layer, error) {
	key := part.ID + " in " + layout.Path(part, bundles.File{})
	if layer, written := m.parts[key]; written {
		return layer, nil
	}
	layer, err := m.writeLayer(part.ID, func(out archive.Writer) error {
		return m.Release.Staged(part).Walk(func(file bundles.File, content io.Reader) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			name := path.Join(m.folder(), layout.Path(part, file))
			return out.Add(archive.Entry{Path: name, Mode: unpack.Mode(file), Size: file.Size, Link: file.Link}, content)
		})
	})
	m.parts[key] = layer
	return layer, err
}

func (m *maker) writeLayer(name string, fill func(archive.Writer) error) (Layer, error) {
	layer := Layer{Name: name}
	err := fsutil.WriteNamed(m.Dir, func(w io.Writer) (string, error) {
		hasher := fsutil.NewHasher()
		out := archive.NewTarGz(io.MultiWriter(w, hasher))
		err := errors.Join(fill(out), out.Close())
		layer.Path = filepath.Join(m.Dir, hasher.SHA256())
		return hasher.SHA256(), err
	})
	if err != nil {
		return Layer{}, err
	}
	stored, err := tarball.LayerFromFile(layer.Path, tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return Layer{}, err
	}
	var described *v1.Descriptor
	if described, err = partial.Descriptor(stored); err != nil {
		return Layer{}, err
	}
	layer.Descriptor = *described
	layer.DiffID, err = stored.DiffID()
	return layer, err
}
