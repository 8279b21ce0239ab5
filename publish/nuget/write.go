package nuget

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

var errTooLarge = errors.New("the package is over the limit")

// writer makes packages in a scratch folder.
type writer struct {
	Metadata
	rel     *publish.Release
	dir     string
	version string
	limit   int64
}

// built is a package on disk.
type built struct {
	publish.Artifact
	id, path string
	needs    []string
}

// writeGroup makes one package if it fits, which only compressing can tell, and otherwise several.
func (w *writer) writeGroup(ctx context.Context, g *group) ([]built, error) {
	task := ui.New(w.rel.Log).Start("pack " + g.id)
	defer task.End()
	done, err := w.write(ctx, g, g.whole(), task)
	if !errors.Is(err, errTooLarge) {
		return done, err
	}
	packages, err := g.split(w.limit)
	if err != nil {
		return nil, err
	}
	return w.write(ctx, g, packages, task)
}

// write reads each part once, as pieces lie in the packages in the order of the parts.
func (w *writer) write(ctx context.Context, g *group, packages []*pkg, task *ui.Task) ([]built, error) {
	outputs := make([]*output, len(packages))
	defer func() {
		for _, o := range outputs {
			if o != nil {
				_ = o.close()
			}
		}
	}()
	var total, written int64
	for _, file := range g.files {
		total += file.Size
	}
	add := func(file *payload, content io.Reader) error {
		for i, p := range packages {
			for _, piece := range p.pieces {
				if piece.file != file {
					continue
				}
				if err := w.addPiece(outputs, i, p, piece, content); err != nil {
					return err
				}
				written += piece.length
				task.Set(written, total)
			}
		}
		return nil
	}
	if err := g.each(ctx, &release.Release{Dir: w.rel.Dir, Index: w.rel.Index}, add); err != nil {
		return nil, err
	}
	var done []built
	for i, p := range packages {
		if err := w.open(outputs, i, p); err != nil {
			return nil, err
		}
		o := outputs[i]
		if err := o.close(); err != nil {
			return nil, err
		}
		done = append(
			done,
			built{
				publish.Artifact{Name: filepath.Base(o.file.Name()), Size: o.hasher.Size, SHA256: o.hasher.SHA256()},
				p.id,
				o.file.Name(),
				p.needs,
			},
		)
	}
	return done, nil
}

func (g *group) each(ctx context.Context, from *release.Release, visit func(*payload, io.Reader) error) error {
	for _, part := range g.parts {
		err := from.Stream(ctx, part, func(file bundles.File, content io.Reader) error {
			if kept := g.from(part, file.Path); kept != nil {
				return visit(kept, content)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, file := range slices.DeleteFunc(slices.Clone(g.files), func(f *payload) bool { return f.data == nil }) {
		if err := visit(file, bytes.NewReader(file.data)); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) addPiece(outputs []*output, i int, p *pkg, piece piece, content io.Reader) error {
	if err := w.open(outputs, i, p); err != nil {
		return err
	}
	o := outputs[i]
	entry := archive.Entry{Path: percentEscape(piece.path()), Mode: 0o644, Size: piece.length, Modified: piece.modified()}
	if err := o.zip.Add(entry, io.LimitReader(content, piece.length)); err != nil {
		return err
	}
	// A package is closed as soon as it is full, which frees its buffers.
	o.pending--
	if o.pending == 0 {
		return o.close()
	}
	return nil
}

func (w *writer) open(outputs []*output, i int, p *pkg) error {
	if outputs[i] != nil {
		return nil
	}
	if err := checkID(p.id); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(w.dir, p.id+"."+w.version+".nupkg"))
	if err != nil {
		return err
	}
	o := &output{file: file, hasher: fsutil.NewHasher(), limit: w.limit, pending: len(p.pieces)}
	o.zip, outputs[i] = archive.NewZip(o), o
	for _, d := range w.documents(p) {
		if err := o.zip.Add(
			archive.Entry{Path: d.name, Mode: 0o644, Size: int64(len(d.data))},
			bytes.NewReader(d.data),
		); err != nil {
			return err
		}
	}
	return nil
}

// output is a package that is being written.
type output struct {
	file    *os.File
	zip     archive.Writer
	hasher  *fsutil.Hasher
	limit   int64
	pending int
}

func (o *output) Write(p []byte) (int, error) {
	if o.hasher.Size+int64(len(p)) > o.limit {
		return 0, errTooLarge
	}
	_, _ = o.hasher.Write(p)
	return o.file.Write(p)
}

func (o *output) close() error {
	zip := o.zip
	o.zip = nil
	if zip == nil {
		return nil
	}
	return errors.Join(zip.Close(), o.file.Sync(), o.file.Close())
}
