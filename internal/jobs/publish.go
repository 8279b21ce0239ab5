package jobs

import (
	"context"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Publish sends a release to one of the [Destinations].
type Publish struct {
	Outgoing
	Destination string
}

// Run does the job.
func (j Publish) Run(ctx context.Context, progress *ui.Progress) (*Sent, error) {
	destination := strings.TrimSpace(j.Destination)
	f, err := formatFor(destination)
	if err != nil {
		return nil, err
	}
	rel, writer, err := j.open(progress, f, "")
	if err != nil {
		return nil, err
	}
	sent := &Sent{Destination: transfer.Redact(destination)}
	if sent.Smoke, err = j.smoke(ctx, progress, f, rel, false); err != nil {
		return nil, err
	}
	if sent.Artifacts, err = writer.Push(ctx, rel, destination); err != nil {
		return nil, err
	}
	if f.carriesIndex {
		sent.Digest = rel.Digest()
	}
	return sent, nil
}

func formatFor(destination string) (format, error) {
	lower := strings.ToLower(destination)
	mistyped := destination == "" || strings.Contains(destination, "://")
	for _, f := range formats[1:] {
		if f.scheme != "" && strings.HasPrefix(lower, f.scheme) {
			return f, nil
		}
		mistyped = mistyped || strings.HasPrefix(lower, f.names[0]+":")
	}
	if mistyped {
		return format{}, fault.Inputf("cannot publish to %q; name %s", transfer.Redact(destination), Destinations())
	}
	return formats[0], checkFolder(destination)
}
