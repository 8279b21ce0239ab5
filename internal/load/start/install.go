package start

import (
	"context"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/trial"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Install lays out in dir what a start would load.
func Install(ctx context.Context, source fetch.Source, dir string, o Options) (*bundles.Index, error) {
	canTry := o.Trial.Host == nil && !o.Trial.Policy.WithoutRuntime && child.Ready() == nil
	// An installed folder must still work when a card is changed.
	o.Trial.Policy.WholeParts = true
	p := forInstaller
	if canTry {
		p = forInstall
		o.Trial.Policy.ForStockGGML = true
	}
	return install(ctx, source, o, p, func(release *fetch.Release, run *trial.Run) (*bundles.Index, error) {
		var err error
		if run == nil {
			if run, err = runForInstall(ctx, release, o, canTry); err != nil {
				return nil, err
			}
		}
		o.warnOfUnmet(run.Policy, release.Index)
		run.LogRejections(ctx)
		chosen := []bundles.Bundle{run.Result.CPU.Bundle}
		for _, backend := range run.Result.Backends {
			if !run.Policy.HidesFromStockGGML(backend) {
				chosen = append(chosen, backend.Bundle)
			}
		}
		want := run.Policy.Preferences
		want.Level = run.Result.Level
		return release.Install(ctx, dir, chosen, want)
	})
}

// runForInstall leaves the store alone unless there is a backend to try.
func runForInstall(ctx context.Context, release *fetch.Release, o Options, canTry bool) (*trial.Run, error) {
	run, err := trial.New(ctx, release, o.Trial, trial.Mode{Predict: true, ForLater: true})
	if err != nil {
		return nil, err
	}
	if run.Result, err = choose.Choose(release.Index, run.Host, run.Policy, run.Failed); err != nil {
		return nil, err
	}
	if !canTry || len(run.Result.Backends) == 0 {
		return run, run.Failed.OfCPU(run.Result)
	}
	return trial.Start(ctx, release, o.Trial, trial.Mode{Whole: true, ForLater: true})
}

// InstallAll lays out a platform's bundles without asking a host.
func InstallAll(
	ctx context.Context,
	source fetch.Source,
	dir string,
	platform matrix.Platform,
	o Options,
) (*bundles.Index, error) {
	return install(ctx, source, o, forInstaller, func(release *fetch.Release, _ *trial.Run) (*bundles.Index, error) {
		policy, err := o.Trial.Policy.Resolve(release.Index.Bundles)
		if err == nil {
			err = policy.Required.Check(release.Index)
		}
		if err != nil {
			return nil, err
		}
		o.warnOfUnmet(policy, release.Index)
		chosen, err := choose.ForInstaller(release.Index, platform, policy)
		if err != nil {
			return nil, err
		}
		return release.Install(ctx, dir, chosen, policy.Preferences)
	})
}

// install hands layOut the version that a start would use, with its run if that has been made.
// It does not change which version a start uses.
func install(
	ctx context.Context,
	source fetch.Source,
	o Options,
	p purpose,
	layOut func(*fetch.Release, *trial.Run) (*bundles.Index, error),
) (*bundles.Index, error) {
	if fetch.IsLocal(source) {
		release, err := o.Reader.Local(ctx, source)
		if err != nil {
			return nil, err
		}
		defer release.Store.Release()
		return layOut(release, nil)
	}
	selection, err := selectVersion(ctx, source, o, p, nil)
	if err != nil {
		return nil, err
	}
	stored := selection.selector.stored
	release := selection.release()
	defer stored.trim(ctx)
	defer stored.releaseAllBut("")
	index, err := layOut(release, selection.Run)
	if err != nil {
		return nil, err
	}
	stored.note(ctx, nil, func(l *versions.Ledger) {
		if e := l.Find(release.Digest); e != nil {
			e.Installed = true
		}
	})
	return index, nil
}
