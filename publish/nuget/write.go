package nuget

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

const defaultLimit = 250e6

var errTooLarge = errors.New("the package is over the limit")

// writer makes packages in a scratch folder.
type writer struct {
	Metadata
	prefix  string
	rel     *publish.Release
	groups  []*group
	dir     string
	version string
	limit   int64
}

func newWriter(ctx context.Context, rel *publish.Release, metadata Metadata) (*writer, error) {
	w := &writer{Metadata: metadata, rel: rel, limit: cmp.Or(rel.MaxSize, metadata.MaxPackageSize, defaultLimit)}
	var err error
	if w.version, err = normalize(rel.Index.Version); err != nil {
		return nil, err
	}
	w.prefix = cmp.Or(metadata.Prefix, pascal(rel.Index.Name))
	if err := checkID(w.prefix); err != nil {
		return nil, err
	}
	index := withoutPrograms(rel.Index)
	if metadata.LLamaSharp {
		w.groups, err = llamaSharpGroups(index, w.prefix, ui.New(rel.Log))
	} else {
		w.groups, err = groupsOf(index, w.prefix)
	}
	if err != nil {
		return nil, err
	}
	return w, rel.Check(ctx)
}

// writeAll makes the packages in dir, and returns each after those it needs.
func (w *writer) writeAll(ctx context.Context, dir string) ([]pkgfile.Package, error) {
	w.dir = dir
	var packages []pkgfile.Package
	for _, g := range w.groups {
		more, err := w.writeGroup(ctx, g)
		if errors.Is(err, errTooLarge) {
			err := fmt.Errorf("%s cannot be split into packages of %s; raise --max-size", g.id, ui.Size(w.limit))
			return nil, fault.Mark(err, publish.ErrTooLarge)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", g.id, err)
		}
		packages = append(packages, more...)
	}
	return packages, nil
}

// writeGroup makes one package if it fits, which only compressing can tell, and otherwise several.
func (w *writer) writeGroup(ctx context.Context, g *group) ([]pkgfile.Package, error) {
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
func (w *writer) write(ctx context.Context, g *group, packages []*pkg, task *ui.Task) ([]pkgfile.Package, error) {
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
	var done []pkgfile.Package
	for i, p := range packages {
		if err := w.open(outputs, i, p); err != nil {
			return nil, err
		}
		o := outputs[i]
		if err := o.close(); err != nil {
			return nil, err
		}
		artifact := publish.Artifact{Name: filepath.Base(o.file.Name()), Size: o.hasher.Size, SHA256: o.hasher.SHA256()}
		done = append(done, pkgfile.Package{
			Artifact: artifact,
			ID:       p.id,
			Version:  w.version,
			Path:     o.file.Name(),
			Needs:    p.needs,
		})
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
	for _, file := range g.files {
		if file.Data == nil {
			continue
		}
		if err := visit(file, bytes.NewReader(file.Data)); err != nil {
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
	o.zip = archive.NewZip(o)
	outputs[i] = o
	for _, d := range w.documents(p) {
		entry := archive.Entry{Path: d.name, Mode: 0o644, Size: int64(len(d.data))}
		if err := o.zip.Add(entry, bytes.NewReader(d.data)); err != nil {
			return err
		}
	}
	return nil
}
