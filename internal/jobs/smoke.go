package jobs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Smoke runs the configuration's commands in each bundle of a release that can run here.
type Smoke struct{ Release, Config string }

// Smoked tells how each command ended in each bundle.
type Smoked struct {
	Runs []SmokeOutcome `json:"runs"`
}

// SmokeOutcome is how one command ended in one bundle.
type SmokeOutcome struct {
	Bundle  string `json:"bundle"`
	Command string `json:"command"`
	// Status is "ok", "failed" or "not-run".
	Status  string `json:"status"`
	RanOn   string `json:"ran_on,omitempty"`
	Message string `json:"message,omitempty"`
}

// Run does the job.
func (j Smoke) Run(ctx context.Context, progress *ui.Progress) (*Smoked, error) {
	cfg, err := config.Load(j.Config)
	if err != nil {
		return nil, err
	}
	if len(cfg.Smoke) == 0 {
		return nil, fault.Inputf(
			"the configuration gives no command to run; add one to ggmlpack.yaml, as in `smoke: {run: llama-cli --version}`",
		)
	}
	rel, err := release.Open(j.Release)
	if err != nil {
		return nil, err
	}
	outcomes, err := smoke(ctx, progress, cfg, rel, false)
	if err == nil && !slices.ContainsFunc(outcomes, func(o SmokeOutcome) bool { return o.Status == "ok" }) {
		err = errors.New("no bundle could be run here")
	}
	return &Smoked{append([]SmokeOutcome{}, outcomes...)}, err
}

// smoke runs every command in every bundle. With trustEarlier, a run that has passed with the same files is not repeated.
func smoke(
	ctx context.Context,
	progress *ui.Progress,
	cfg *config.Config,
	rel *release.Release,
	trustEarlier bool,
) (outcomes []SmokeOutcome, failure error) {
	root, err := fsutil.CacheRoot()
	if err != nil {
		return nil, err
	}
	earlier := cache.Parts{Dir: filepath.Join(root, "parts")}
	for _, test := range cfg.Smoke {
		run := smokeRun{test, rel, filepath.Dir(cfg.Path), root, progress}
		inputs := run.inputs()
		for _, bundle := range rel.Index.Bundles {
			if !covers(test.Cells, bundle) {
				continue
			}
			inputs["bundle"] = bundle.String()
			for _, part := range rel.Index.PartsOf(bundle) {
				inputs["bundle"] += " " + part.Archive.SHA256
			}
			var outcome SmokeOutcome
			if !trustEarlier || earlier.Get(inputs.Key(), &outcome) == nil || outcome.Status != "ok" {
				outcome = run.in(ctx, bundle)
				_, err = earlier.Put(inputs.Key(), func(string) (any, error) { return outcome, nil })
			}
			if err = errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			outcomes = append(outcomes, outcome)
			if outcome.Status == "failed" && failure == nil {
				failure = fmt.Errorf("%s must not go out: in %s, `%s` %s", rel.Dir, bundle, outcome.Command, outcome.Message)
			}
		}
	}
	return outcomes, failure
}

func covers(cells []matrix.Selector, bundle bundles.Bundle) bool {
	return len(cells) == 0 || slices.ContainsFunc(cells, func(s matrix.Selector) bool {
		return s.Matches(matrix.Cell{Platform: bundle.Platform, Backend: bundle.Backend})
	})
}

// inputs are the command, what is expected of it, and the files that it names, such as a model.
func (r smokeRun) inputs() cache.Inputs {
	inputs := cache.Inputs{
		"smoke run": proc.Quote(r.Run...),
		"expect":    proc.Quote(r.Expect...),
		"ggmlpack":  cache.SelfHash(),
	}
	for _, word := range r.Run {
		if !filepath.IsAbs(word) {
			word = filepath.Join(r.dir, word)
		}
		inputs["files"] += memo.Stamp(word)
	}
	return inputs
}
