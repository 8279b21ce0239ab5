package targets

import (
	"context"

	"github.com/magefile/mage/mg"
)

// Audit tells what is missing from native bundles, without running them.
type Audit mg.Namespace

// All audits every bundle of the release.
func (a Audit) All(ctx context.Context, release, policy, baseline, with *string, tree, sarif *bool) error {
	return a.Path(ctx, releaseDir(release), policy, baseline, with, tree, sarif)
}

// Path audits anybody's folder, archive or library. Commas separate several values of -baseline and -with.
func (Audit) Path(ctx context.Context, path string, policy, baseline, with *string, tree, sarif *bool) error {
	return run(ctx, "audit", flags{
		"policy": policy, "baseline": list(value(baseline)), "with": list(value(with)), "tree": tree, "sarif": sarif,
	}, path)
}

// Verify loads the release on this machine, lists its devices and checks a computation on each.
func Verify(
	ctx context.Context,
	release, backend, level, platform *string,
	all, requireGPU, allowSoftware *bool,
) error {
	return run(ctx, "check", flags{
		"backend": backend, "level": level, "platform": platform,
		"all": all, "require-gpu": requireGPU, "allow-software": allowSoftware,
	}, releaseDir(release))
}
