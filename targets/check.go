package targets

import (
	"context"

	"github.com/magefile/mage/mg"
)

// Audit tells what is missing from native bundles, without running them.
type Audit mg.Namespace

// All audits every bundle of the release.
func (Audit) All(ctx context.Context, release *string) error {
	return run(ctx, []string{"audit", valueOr(release, defaultRelease)})
}

// Path audits anybody's folder, archive or library.
func (Audit) Path(ctx context.Context, path string) error {
	return run(ctx, []string{"audit", path})
}

// Verify loads the release on this machine, lists its devices and checks a computation on each.
func Verify(ctx context.Context, release, backend *string) error {
	return run(ctx, []string{"check", valueOr(release, defaultRelease)}, options(map[string]*string{"backend": backend})...)
}
