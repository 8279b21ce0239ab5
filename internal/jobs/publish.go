package jobs

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/oci"
)

// Publish sends a release to some of the [Destinations]. All are checked before the first gets anything.
type Publish struct {
	Outgoing
	Destinations []string
}

// target is one destination.
type target struct {
	format
	// text is as the user wrote it, and may hold secrets.
	text     string
	delivery publish.Delivery
}

func (t target) String() string { return redact.URLs(t.text) }

// Run does the job.
func (j Publish) Run(ctx context.Context, progress *ui.Progress) (*Sent, error) {
	targets, used, err := parseTargets(j.Destinations)
	if err != nil {
		return nil, err
	}
	options, s, err := j.read(progress, used, "")
	if err != nil {
		return nil, err
	}
	rel, done, err := j.open(ctx, progress, options)
	if err != nil {
		return nil, err
	}
	defer done()
	outcomes, err := j.smoke(ctx, progress, used[0], rel, false)
	if err != nil {
		return nil, err
	}
	defer closeAll(targets)
	if err := prepareAll(ctx, progress, rel, targets, s); err != nil {
		return nil, err
	}
	if err := keepSymbols(rel); err != nil {
		return nil, err
	}
	delivered, err := sendAll(ctx, rel, targets)
	if err != nil {
		return nil, err
	}
	first := delivered[0]
	return &Sent{
		Destination: first.Destination,
		Digest:      first.Digest,
		Artifacts:   first.Artifacts,
		Smoke:       outcomes,
		Others:      delivered[1:],
	}, nil
}

func parseTargets(destinations []string) (targets []target, used []format, err error) {
	if len(destinations) == 0 {
		return nil, nil, fault.Inputf("there is nowhere to publish to; name %s", Destinations())
	}
	for _, destination := range destinations {
		destination = strings.TrimSpace(destination)
		f, err := formatFor(destination)
		if err != nil {
			return nil, nil, err
		}
		targets = append(targets, target{format: f, text: destination})
		used = append(used, f)
	}
	return targets, used, nil
}

// prepareAll makes every check of every destination.
func prepareAll(ctx context.Context, progress *ui.Progress, rel *publish.Release, targets []target, s settings) error {
	refused := func(t target, err error) error {
		if len(targets) == 1 {
			return err
		}
		return fmt.Errorf("%s: %w; no destination got anything", t, err)
	}
	for i, t := range targets {
		delivery, err := t.prepare(ctx, rel, t.address(t.text), s)
		if err != nil {
			return refused(t, err)
		}
		targets[i].delivery = delivery
	}
	if rel.DryRun {
		return nil
	}
	// The first destination's own first upload tries the right to it.
	for _, t := range targets[1:] {
		_, err := tryAccess(ctx, t.text, progress)
		// Any other answer to an empty upload says nothing of a real one.
		status := transfer.Status(err)
		if err != nil && (status == 0 || status == http.StatusUnauthorized || status == http.StatusForbidden) {
			return refused(t, err)
		}
	}
	return nil
}

func closeAll(targets []target) {
	for _, t := range targets {
		if t.delivery != nil {
			t.delivery.Close()
		}
	}
}

func sendAll(ctx context.Context, rel *publish.Release, targets []target) ([]Delivered, error) {
	var delivered []Delivered
	var finished []string
	for _, t := range targets {
		artifacts, err := t.delivery.Send(ctx)
		if err != nil && len(finished) > 0 && !rel.DryRun {
			return nil, fmt.Errorf("%s: %w; the release is whole at %s", t, err, strings.Join(finished, ", "))
		}
		if err != nil {
			return nil, err
		}
		next := Delivered{Destination: t.String(), Artifacts: artifacts}
		if t.carriesIndex && !oci.IsRunnable(t.delivery) {
			next.Digest = rel.Digest()
		}
		delivered = append(delivered, next)
		finished = append(finished, t.String())
	}
	return delivered, nil
}
