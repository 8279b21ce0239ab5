package jobs

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/jobs/smoke"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Smoke starts a release's programs, and runs the configuration's commands in each bundle that can run here.
type Smoke struct{ Release, Config string }

// Smoked tells how each command ended in each bundle.
type Smoked struct {
	Runs []SmokeOutcome `json:"runs"`
}

// SmokeOutcome is how one command ended in one bundle.
type SmokeOutcome = smoke.Outcome

// Run does the job.
func (j Smoke) Run(ctx context.Context, progress *ui.Progress) (*Smoked, error) {
	cfg, err := config.Load(j.Config)
	if err != nil {
		return nil, err
	}
	rel, err := release.Open(j.Release)
	if err != nil {
		return nil, err
	}
	gate := smoke.Gate{Dir: rel.Dir, Index: rel.Index, Config: cfg, Progress: progress}
	if !gate.HasWork() {
		return nil, fault.Inputf("the release has no program, and the configuration gives no command to run; " +
			"add one to ggmlpack.yaml, as in `smoke: {run: llama-cli --version}`")
	}
	outcomes, err := gate.Run(ctx)
	if err == nil && !slices.ContainsFunc(outcomes, func(o SmokeOutcome) bool { return o.Status == smoke.OK }) {
		err = errors.New("no bundle could be run here")
	}
	return &Smoked{outcomes}, err
}

// smoke is the gate of packing and publishing. A format that is not for users has none.
// unfinished is as in [smoke.Gate].
func (o Outgoing) smoke(
	ctx context.Context,
	progress *ui.Progress,
	f format,
	rel *publish.Release,
	unfinished bool,
) ([]SmokeOutcome, error) {
	cfg, err := config.Load(o.Config)
	if err != nil {
		return nil, err
	}
	gate := smoke.Gate{Dir: rel.Dir, Index: rel.Index, Config: cfg, Unfinished: unfinished, Progress: progress}
	if o.NoSmoke || f.destination == "" || !gate.HasWork() {
		return nil, nil
	}
	// Only audited files are run.
	if err := rel.Check(ctx); err != nil {
		return nil, err
	}
	return gate.Run(ctx)
}

func init() {
	launch.Serve(smoke.ExecMarker, 4, func(ctx context.Context, args []string) error {
		loader.Init()
		from := From{Location: args[0], Backends: args[1:2], Variant: args[2]}
		err := Exec{From: from, Program: args[3:], Stdout: os.Stdout, Stderr: os.Stderr}.Run(ctx, nil)
		if status, ran := errors.AsType[ExitStatus](err); ran {
			os.Exit(int(status))
		}
		return err
	})
}
