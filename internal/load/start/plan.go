package start

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// ForPlan selects, fetches and tries what another program is to load. The caller commits it.
func ForPlan(ctx context.Context, source fetch.Source, o Options) (*Selection, error) {
	o.Trial.Policy.ForStockGGML = true
	if fetch.IsLocal(source) {
		return planLocal(ctx, source, o, forPlan)
	}
	if o.DownloadFrom != nil {
		return nil, fault.Inputf("DownloadFrom adds to a release on this machine, and %s is not one; "+
			"leave the option out", source)
	}
	return selectAny(ctx, source, o, forPlan, trial.Mode{})
}

// readShipped reads a release on this machine as an application has shipped it, and returns the options to choose
// from it with.
func readShipped(ctx context.Context, source fetch.Source, o Options) (*fetch.Release, Options, error) {
	reader := o.Reader
	if o.DownloadFrom != nil {
		// The pins are for the release to download from.
		reader.Verifiers = nil
		reader.Digest = ""
	}
	release, err := reader.Local(ctx, source)
	if err != nil {
		return nil, o, err
	}
	release, o.Trial.AlsoKnown = release.WithBackendsIn(o.BackendDirs).AsShipped(host.Platform(), o.RuntimeDirs)
	o.Trial.Policy.LoadedCore = release.ChooserCore()
	return release, o, nil
}

// planLocal chooses among the bundles that a release on this machine really holds, and those that can be downloaded.
// No driver is asked about the others.
func planLocal(ctx context.Context, source fetch.Source, o Options, p purpose) (*Selection, error) {
	release, o, err := readShipped(ctx, source, o)
	if err != nil {
		return nil, err
	}
	absent := o.Trial.AlsoKnown
	var selection *Selection
	if o.DownloadFrom != nil && !wantsOnlyCPU(o.Trial.Policy) {
		selection, err = planWithDownloads(ctx, release, o, p)
	} else {
		selection, err = runLocal(ctx, release, o, planMode(p))
	}
	for _, tried := range selection.Tried {
		absent = slices.DeleteFunc(absent, tried.Run.Release.Lists)
	}
	if unusable, ok := errors.AsType[*choose.UnusableError](err); ok {
		unusable.Rejected = rejectAbsent(unusable.Rejected, absent, source)
	}
	if err != nil {
		return nil, err
	}
	result := selection.Run.Result
	result.Rejected = rejectAbsent(result.Rejected, absent, source)
	o.warnOfUnmet(
		selection.Run.Policy,
		&bundles.Index{Bundles: slices.Concat(selection.Run.Release.Index.Bundles, absent)},
	)
	return selection, nil
}

// planMode takes forPlan, or forPrediction to say what a plan would download.
func planMode(p purpose) trial.Mode {
	predicts := p == forPrediction
	return trial.Mode{Predict: predicts, ForLater: predicts}
}

func wantsOnlyCPU(policy choose.Policy) bool {
	if len(policy.Only) == 0 {
		return strings.EqualFold(strings.TrimSpace(policy.Override), string(matrix.CPU))
	}
	return slices.Equal(policy.Only, []matrix.Backend{matrix.CPU})
}

// planWithDownloads does without the second release if that cannot be reached, or has another core.
func planWithDownloads(ctx context.Context, release *fetch.Release, o Options, p purpose) (*Selection, error) {
	selection, err := selectDownloads(ctx, release, o, p)
	isMistake := errors.Is(err, fetch.ErrUntrusted) || fault.IsInput(err) && !errors.Is(err, fetch.ErrNoRelease)
	if err == nil || isMistake || len(selection.Tried) > 0 || ctx.Err() != nil {
		// The plan is for the installed release, whichever version its downloads come from.
		selection.Version = nil
		selection.Held = nil
		return selection, err
	}
	o.Reader.Events.Logger.Warn("nothing is downloaded; only the installed backends are used",
		"release", o.DownloadFrom.String(), "cause", err)
	return runLocal(ctx, release, o, planMode(p))
}

func selectDownloads(ctx context.Context, release *fetch.Release, o Options, p purpose) (*Selection, error) {
	if !fetch.IsLocal(o.DownloadFrom) {
		return selectVersion(ctx, o.DownloadFrom, o, p, release)
	}
	other, err := o.Reader.Local(ctx, o.DownloadFrom)
	if err == nil {
		release, err = release.WithDownloads(other, host.Platform())
	}
	if err != nil {
		return &Selection{}, err
	}
	return runLocal(ctx, release, o, planMode(p))
}

// rejectAbsent gives each absent bundle its reason, in place of one that says that the release never had it.
func rejectAbsent(rejected []choose.Rejection, absent []bundles.Bundle, source fetch.Source) []choose.Rejection {
	rejected = base.Filter(rejected, func(r choose.Rejection) bool {
		return r.Reason != choose.ReasonNotInRelease || !choose.Offers(absent, r.Backend)
	})
	why := choose.Refuse(choose.ReasonNotInRelease, "its files are not in %s; install that backend too", source)
	for _, bundle := range absent {
		rejected = append(rejected, why.Of(bundle))
	}
	return rejected
}
