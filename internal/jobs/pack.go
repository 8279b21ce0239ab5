package jobs

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Pack writes a release's artifacts into the folder Out.
type Pack struct {
	Outgoing
	Format, Out, Tag string
}

// Run does the job.
func (j Pack) Run(ctx context.Context, progress *ui.Progress) (*Sent, error) {
	f, err := formatNamed(j.Format)
	if err != nil {
		return nil, err
	}
	if err := checkFolder(j.Out); err != nil {
		return nil, err
	}
	unfinished := false
	if home := localFolder(j.Release); f.besideRelease && home != "" {
		j.Out = cmp.Or(j.Out, home)
		// Archives beside the release are part of building it, which may take several runs.
		unfinished = filepath.Clean(j.Out) == filepath.Clean(home)
		j.Partial = j.Partial || unfinished
	}
	j.Out = cmp.Or(j.Out, filepath.Join("packages", f.names[0]))
	options, s, err := j.read(progress, []format{f}, j.Tag)
	if err != nil {
		return nil, err
	}
	rel, done, err := j.open(ctx, progress, options)
	if err != nil {
		return nil, err
	}
	defer done()
	sent := &Sent{Destination: j.Out}
	if sent.Smoke, err = j.smoke(ctx, progress, f, rel, unfinished); err != nil {
		return nil, err
	}
	if sent.Artifacts, err = f.pack(ctx, rel, j.Out, s); err != nil {
		return nil, err
	}
	if f.destination != "" {
		if err := keepSymbols(rel); err != nil {
			return nil, err
		}
	}
	return sent, nil
}
