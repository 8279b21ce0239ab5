package feed

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// Protocol is what differs from one kind of feed to another.
type Protocol interface {
	// Holds reports whether the feed serves the package. It fails with [pkgfile.Taken] if the feed has another under
	// that name and version, however they are spelled.
	Holds(ctx context.Context, p pkgfile.Package) (bool, error)
	// CheckLimits fails if the feed is known to refuse some of the packages that it lacks.
	CheckLimits(ctx context.Context, missing []pkgfile.Package) error
	// Upload sends the package once, and tells task how far it is.
	Upload(ctx context.Context, p pkgfile.Package, task *ui.Task) error
	// Confirm fails if a package that the feed has accepted does not show there.
	Confirm(ctx context.Context, p pkgfile.Package) error
}

// Feed is a destination for packages.
type Feed struct {
	Client   *Client
	Protocol Protocol
	// Noun is the word for its packages, in the plural.
	Noun string
}

// Prepare has write make the packages, each after those that it needs, and finds out which of them the feed lacks.
func (f Feed) Prepare(ctx context.Context, rel *publish.Release, write pkgfile.Write) (publish.Delivery, error) {
	dir, err := os.MkdirTemp("", "ggmlpack-packages-")
	if err != nil {
		return nil, err
	}
	d := &delivery{Feed: f, dir: dir}
	if d.packages, err = write(dir); err == nil {
		err = d.check(ctx, rel)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

type delivery struct {
	Feed
	dir      string
	packages []pkgfile.Package
}

func (d *delivery) Close() { _ = os.RemoveAll(d.dir) }

func (d *delivery) check(ctx context.Context, rel *publish.Release) error {
	var missing []pkgfile.Package
	for i, p := range d.packages {
		there, err := d.Protocol.Holds(ctx, p)
		if err != nil {
			return err
		}
		d.packages[i].Status = publish.Present
		if !there {
			d.packages[i].Status = rel.Sent()
			missing = append(missing, p)
		}
	}
	return d.Protocol.CheckLimits(ctx, missing)
}

func (d *delivery) Send(ctx context.Context) ([]publish.Artifact, error) {
	var artifacts []publish.Artifact
	for i, p := range d.packages {
		if p.Status == publish.Written {
			var err error
			if p.Status, err = d.push(ctx, p); err != nil {
				return nil, fmt.Errorf("%w; %d of %d %s are published, none lacks a dependency, "+
					"and the same command sends the rest", err, i, len(d.packages), d.Noun)
			}
		}
		artifacts = append(artifacts, p.Artifact)
	}
	return artifacts, nil
}

// mostConflicts is how often a 409 is taken for another writer at work, and not for a name that is taken.
const mostConflicts = 3

func (d *delivery) push(ctx context.Context, p pkgfile.Package) (publish.Status, error) {
	what := fmt.Sprintf("upload %s (%s)", p.Name, ui.Size(p.Size))
	task := d.Client.Progress.Start(what)
	defer task.End()
	arrivedEarlier := false
	conflicts := 0
	err := d.Client.Do(ctx, what, func() error {
		refusal := d.Protocol.Upload(ctx, p, task)
		// Feeds refuse a name that is taken with any status from 400 to 409.
		status := transfer.Status(refusal)
		if status < http.StatusBadRequest || status > http.StatusConflict {
			return refusal
		}
		// An earlier try may have arrived although its answer did not.
		there, err := d.Protocol.Holds(ctx, p)
		switch {
		case there:
			arrivedEarlier = true
			return nil
		case errors.Is(err, publish.ErrTaken):
			return transfer.Permanent(err)
		case status != http.StatusConflict:
			return refusal
		}
		conflicts++
		if conflicts < mostConflicts {
			return transfer.Passing(refusal)
		}
		return transfer.Permanent(reserved(refusal))
	})
	switch {
	case err != nil:
		return "", err
	case arrivedEarlier:
		return publish.Present, nil
	}
	return publish.Written, d.Protocol.Confirm(ctx, p)
}

func reserved(refusal error) error {
	err := fmt.Errorf("%w, and does not serve the package; if it was sent a moment ago, run this again once it shows; "+
		"otherwise the name or version is reserved, so choose another --prefix or version", refusal)
	return fault.Mark(err, publish.ErrTaken)
}
