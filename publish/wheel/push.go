package wheel

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

var errNotListed = errors.New("the index does not list it")

// Push uploads the wheels to address, which is what twine takes as its repository's URL. The main wheels go last.
// What the index already has is not sent, and nothing is if it has one of them with other content.
// The login comes from address, or from TWINE_USERNAME and TWINE_PASSWORD.
func Push(ctx context.Context, rel *publish.Release, address string, metadata Metadata) ([]publish.Artifact, error) {
	x, err := newIndex(address, ui.New(rel.Log))
	if err != nil {
		return nil, err
	}
	p, err := prepare(ctx, rel, metadata)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "ggmlpack-wheel-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	wheels, err := p.writeAll(ctx, dir)
	if err != nil {
		return nil, err
	}
	for i, w := range wheels {
		there, err := x.holds(ctx, p.nameOf(w.extra), w)
		if err != nil {
			return nil, err
		}
		wheels[i].Status = rel.Sent()
		if there {
			wheels[i].Status = publish.Present
		}
	}
	var artifacts []publish.Artifact
	for i, w := range wheels {
		if w.Status == publish.Written {
			if w.Status, err = x.push(ctx, p, w); err != nil {
				return nil, fmt.Errorf("%w; %d of %d wheels are published, and the same command sends the rest",
					err, i, len(wheels))
			}
		}
		artifacts = append(artifacts, w.Artifact)
	}
	return artifacts, nil
}

// push succeeds only once the index lists the wheel, since any web server may answer an upload with 200.
func (x *index) push(ctx context.Context, p *plan, w built) (publish.Status, error) {
	what := fmt.Sprintf("upload %s (%s)", w.Name, ui.Size(w.Size))
	task := x.progress.Start(what)
	defer task.End()
	refusal := x.do(ctx, what, func() error {
		req, err := p.form(w).Request(ctx, http.MethodPost, x.upload.String(), task)
		if err != nil {
			return err
		}
		return x.send(req, false, func(*http.Response) error { return nil })
	})
	project := p.nameOf(w.extra)
	if refusal != nil {
		// Indexes refuse a name that is taken with any status from 400 to 409. An earlier try may have arrived although its answer did not.
		if status := transfer.Status(refusal); status < http.StatusBadRequest || status > http.StatusConflict {
			return "", refusal
		}
		if there, err := x.holds(ctx, project, w); there || errors.Is(err, publish.ErrTaken) {
			return publish.Present, err
		}
		if transfer.Status(refusal) == http.StatusConflict {
			return "", fault.Mark(
				fmt.Errorf("%w, and %w; the name or version is reserved, so choose another --prefix or version",
					refusal, errNotListed),
				publish.ErrTaken,
			)
		}
		return "", refusal
	}
	err := x.do(ctx, "find "+w.Name+" after its upload", func() error {
		if there, err := x.holds(ctx, project, w); err != nil {
			return transfer.Permanent(err)
		} else if !there {
			return transfer.Passing(errNotListed)
		}
		return nil
	})
	if errors.Is(err, errNotListed) {
		err = fmt.Errorf(
			"%w at %s; if pip reads it at another address, set %s to that, and otherwise wait until the wheel shows",
			err, transfer.Redact(x.simple.String()), indexVariable,
		)
	}
	return publish.Written, err
}

// form repeats the metadata, as indexes show and check these fields and not those in the wheel.
func (p *plan) form(w built) pkgfile.Form {
	form := pkgfile.Form{FileField: "content", FileName: w.Name, Path: w.path, Size: w.Size, Fields: []pkgfile.Field{
		{
			Name:  ":action",
			Value: "file_upload",
		},
		{Name: "protocol_version", Value: "1"},
		{Name: "filetype", Value: "bdist_wheel"},
		{
			Name:  "pyversion",
			Value: "py3",
		},
		{Name: "sha256_digest", Value: w.SHA256},
		{Name: "description", Value: p.description(w.extra)},
	}}
	for _, header := range p.headers(w.extra) {
		header.Name = strings.Replace(underscored(strings.ToLower(header.Name)), "project_url", "project_urls", 1)
		form.Fields = append(form.Fields, header)
	}
	return form
}
