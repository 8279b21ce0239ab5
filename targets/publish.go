package targets

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/magefile/mage/mg"

	"github.com/ggmlpack/ggmlpack/internal/cli"
)

// Publish sends the release out.
type Publish mg.Namespace

// Folder writes what a static web server or a GitHub release can serve.
func (Publish) Folder(
	ctx context.Context,
	dir string,
	release, pinKey, config, limits, maxSize, key *string,
	keep *int,
	dryRun, partial, noSmoke, takeOver *bool,
) error {
	return publish(ctx, "", dir, release, flags{
		"pin-key": pinKey, "config": config, "limits": limits, "max-size": maxSize,
		"dry-run": dryRun, "partial": partial, "no-smoke": noSmoke,
		"take-over": takeOver, "key": key, "keep": keep,
	})
}

// OCI pushes to HOST/REPO:TAG.
func (Publish) OCI(
	ctx context.Context,
	reference string,
	release, pinKey, config, limits, maxSize, key, channel *string,
	dryRun, partial, noSmoke, takeOver *bool,
) error {
	return publish(ctx, "oci://", reference, release, flags{
		"pin-key": pinKey, "config": config, "limits": limits, "max-size": maxSize,
		"dry-run": dryRun, "partial": partial, "no-smoke": noSmoke,
		"take-over": takeOver, "key": key, "channel": channel,
	})
}

// NuGet pushes to the feed whose service index is at the URL.
func (Publish) NuGet(
	ctx context.Context,
	url string,
	release, pinKey, config, limits, maxSize, prefix, layout *string,
	dryRun, partial, noSmoke *bool,
) error {
	return publish(ctx, "nuget+", url, release, flags{
		"pin-key": pinKey, "config": config, "limits": limits, "max-size": maxSize,
		"dry-run": dryRun, "partial": partial, "no-smoke": noSmoke,
		"prefix": prefix, "layout": layout,
	})
}

// NPM uploads npm packages to the registry at the URL.
func (Publish) NPM(
	ctx context.Context,
	url string,
	release, pinKey, config, maxSize, prefix, layout *string,
	dryRun, partial, noSmoke *bool,
) error {
	return publish(ctx, "npm+", url, release, flags{
		"pin-key": pinKey, "config": config, "max-size": maxSize,
		"dry-run": dryRun, "partial": partial, "no-smoke": noSmoke,
		"prefix": prefix, "layout": layout,
	})
}

// PyPI uploads wheels to the URL, which is the one that twine takes.
func (Publish) PyPI(
	ctx context.Context,
	url string,
	release, pinKey, config, limits, maxSize, prefix *string,
	dryRun, partial, noSmoke *bool,
) error {
	return publish(ctx, "pypi+", url, release, flags{
		"pin-key": pinKey, "config": config, "limits": limits, "max-size": maxSize,
		"dry-run": dryRun, "partial": partial, "no-smoke": noSmoke,
		"prefix": prefix,
	})
}

// To sends the release to comma-separated destinations of any kind, and checks them all before the first gets anything.
func (Publish) To(
	ctx context.Context,
	destinations string,
	release, pinKey, config, limits, maxSize, key, channel, prefix, layout *string,
	keep *int,
	dryRun, partial, noSmoke, takeOver *bool,
) error {
	given := flags{
		"pin-key": pinKey, "config": config, "limits": limits, "max-size": maxSize,
		"dry-run": dryRun, "partial": partial, "no-smoke": noSmoke,
		"take-over": takeOver, "key": key, "keep": keep, "channel": channel, "prefix": prefix, "layout": layout,
	}
	return run(ctx, "publish", given, append([]string{releaseDir(release)}, list(destinations)...)...)
}

func publish(ctx context.Context, scheme, destination string, release *string, given flags) error {
	if err := refuseFlags(destination); err != nil {
		return err
	}
	return run(ctx, "publish", given, releaseDir(release), scheme+strings.TrimPrefix(destination, scheme))
}

// Release works on whole releases.
type Release mg.Namespace

// Merge joins the comma-separated releases that several machines built.
func (Release) Merge(ctx context.Context, out, releases string) error {
	// Mage would complain of a flag after a target that has none, but only once the target had run.
	rest := os.Args[slices.Index(os.Args, releases)+1:]
	if slices.Contains(os.Args, releases) && len(rest) > 0 && cli.StartsWithDash(rest[0]) {
		return mg.Fatalf(wrongUse, "release:merge takes no flag, and %s follows it", rest[0])
	}
	return run(ctx, "merge", nil, append([]string{out}, list(releases)...)...)
}

// Sign signs the release's index with a minisign key: the file given, or the text in GGMLPACK_SIGN_KEY.
// With -binaries, it runs the configuration's sign command on the release's binaries.
func (Release) Sign(ctx context.Context, release, key, config *string, binaries *bool) error {
	return run(ctx, "sign", flags{"key": key, "config": config, "binaries": binaries}, releaseDir(release))
}

// Smoke starts the release's programs, and runs the configuration's commands in each bundle.
func (Release) Smoke(ctx context.Context, release, config *string) error {
	return run(ctx, "smoke", flags{"config": config}, releaseDir(release))
}
