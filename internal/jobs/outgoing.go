package jobs

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Outgoing is what packing and publishing share: the release, and the rules for letting it out.
type Outgoing struct {
	Release, Config, MaxSize, Prefix, Layout string
	Partial, DryRun, TakeOver, NoSmoke       bool
	// KeyFile holds the key that signs a recall notice.
	KeyFile string
}

// Sent tells what became of each artifact. Digest is the one to pin, if the index went with them.
type Sent struct {
	Destination string             `json:"destination"`
	Digest      string             `json:"digest,omitempty"`
	Artifacts   []publish.Artifact `json:"artifacts"`
	Smoke       []SmokeOutcome     `json:"smoke,omitempty"`
}

func (o Outgoing) open(progress *ui.Progress, f format, tag string) (*publish.Release, writer, error) {
	cfg, err := config.Load(o.Config)
	if err != nil {
		return nil, nil, err
	}
	options := publish.Options{Policy: cfg.Audit.Policy, DryRun: o.DryRun, TakeOver: o.TakeOver, Log: progress}
	options.SignNotice = newSigner(progress, o.KeyFile).sign
	// A configuration that lists neither platforms nor backends asks for whatever can be built.
	if !o.Partial && len(cfg.Platforms)+len(cfg.Backends) > 0 {
		options.Wanted = plan.Wanted(cfg)
	}
	llamaSharp, err := forLLamaSharp(o.Layout)
	if err != nil {
		return nil, nil, err
	}
	for flag, given := range map[string]bool{"--tag": tag != "", "--prefix": o.Prefix != "", "--layout": llamaSharp, "--take-over": o.TakeOver} {
		if given && !slices.Contains(f.flags, flag) {
			owner := formats[slices.IndexFunc(formats, func(f format) bool { return slices.Contains(f.flags, flag) })]
			return nil, nil, fault.Inputf("%s goes with the format %s, and this is %s", flag, owner.names[0], f.names[0])
		}
	}
	if o.MaxSize != "" {
		if options.MaxSize, err = config.ParseSize(o.MaxSize); err != nil {
			return nil, nil, fault.Inputf("--max-size: %w", err)
		}
	}
	rel, err := publish.Open(o.Release, options)
	return rel, f.writer(settings{cfg, tag, o.Prefix, llamaSharp}), err
}
