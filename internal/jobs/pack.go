package jobs

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Pack writes a release's artifacts into the folder Out.
type Pack struct {
	Outgoing
	Format, Out, Tag string
}

// Run does the job.
func (j Pack) Run(ctx context.Context, progress *ui.Progress) (*Sent, error) {
	i := slices.IndexFunc(formats, func(f format) bool { return slices.Contains(f.names, strings.ToLower(j.Format)) })
	if i < 0 {
		return nil, fault.Inputf("unknown format %q; use %s", j.Format, FormatNames())
	}
	if err := checkFolder(j.Out); err != nil {
		return nil, err
	}
	f := formats[i]
	unfinished := false
	if f.besideRelease {
		j.Out = cmp.Or(j.Out, j.Release)
		// Archives beside the release are part of building it, which may take several runs.
		unfinished = filepath.Clean(j.Out) == filepath.Clean(j.Release)
		j.Partial = j.Partial || unfinished
	}
	j.Out = cmp.Or(j.Out, filepath.Join("packages", f.names[0]))
	rel, writer, err := j.open(progress, f, j.Tag)
	if err != nil {
		return nil, err
	}
	outcomes, err := j.smoke(ctx, progress, f, rel, unfinished)
	if err != nil {
		return nil, err
	}
	artifacts, err := writer.Pack(ctx, rel, j.Out)
	if err != nil {
		return nil, err
	}
	return &Sent{Destination: j.Out, Artifacts: artifacts, Smoke: outcomes}, nil
}
