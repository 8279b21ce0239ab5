package jobs

import (
	"context"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
)

// Update fetches and tries the version that a source offers, or with DryRun says what that would download.
type Update struct {
	From   From
	DryRun bool
}

// Updated is the offer, as it stands after the job.
type Updated struct {
	loader.Offer
	DryRun bool `json:"-"`
}

// Run does the job.
func (j Update) Run(ctx context.Context, progress *ui.Progress) (*Updated, error) {
	source, options, err := j.From.Locate(progress)
	if err != nil {
		return nil, err
	}
	defer progress.EndTransfers()
	update := loader.Update
	if j.DryRun {
		update = loader.CheckUpdate
	}
	offer, err := update(ctx, source, options...)
	if offer == nil {
		return nil, err
	}
	return &Updated{*offer, j.DryRun}, err
}

// Versions looks after the stored versions of a source. Version names the one to pin or remove.
type Versions struct {
	From    From
	Version string
}

// StoredVersions lists them as they stand after the job.
type StoredVersions struct {
	Versions []loader.Version `json:"versions"`
	Freed    int64            `json:"freed,omitempty"`
}

func (j Versions) listAfter(
	ctx context.Context,
	progress *ui.Progress,
	change func(loader.Source, []loader.Option) (freed int64, err error),
) (*StoredVersions, error) {
	source, options, err := j.From.Locate(progress)
	if err != nil {
		return nil, err
	}
	var result StoredVersions
	if result.Freed, err = change(source, options); err != nil {
		return nil, err
	}
	if result.Versions, err = loader.Versions(ctx, source, options...); err != nil {
		return nil, err
	}
	return &result, nil
}

// List changes nothing.
func (j Versions) List(ctx context.Context, progress *ui.Progress) (*StoredVersions, error) {
	return j.listAfter(ctx, progress, func(loader.Source, []loader.Option) (int64, error) { return 0, nil })
}

// Pin makes later starts use Version.
func (j Versions) Pin(ctx context.Context, progress *ui.Progress) (*StoredVersions, error) {
	if strings.TrimSpace(j.Version) == "" {
		return nil, fault.Inputf("the version to pin is empty; `ggmlpack versions FROM` lists them")
	}
	return j.pin(ctx, progress, j.Version)
}

// Unpin lets later starts follow the source again.
func (j Versions) Unpin(ctx context.Context, progress *ui.Progress) (*StoredVersions, error) {
	return j.pin(ctx, progress, "")
}

func (j Versions) pin(ctx context.Context, progress *ui.Progress, version string) (*StoredVersions, error) {
	return j.listAfter(ctx, progress, func(source loader.Source, options []loader.Option) (int64, error) {
		return 0, loader.PinVersion(ctx, source, version, options...)
	})
}

// RollBack sets the current version aside.
func (j Versions) RollBack(ctx context.Context, progress *ui.Progress) (*StoredVersions, error) {
	return j.listAfter(ctx, progress, func(source loader.Source, options []loader.Option) (int64, error) {
		_, err := loader.RollBack(ctx, source, options...)
		return 0, err
	})
}

// Remove removes Version.
func (j Versions) Remove(ctx context.Context, progress *ui.Progress) (*StoredVersions, error) {
	return j.listAfter(ctx, progress, func(source loader.Source, options []loader.Option) (int64, error) {
		return loader.RemoveVersion(ctx, source, j.Version, options...)
	})
}
