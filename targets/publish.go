package targets

import (
	"context"
	"strings"

	"github.com/magefile/mage/mg"

	"github.com/ggmlpack/ggmlpack/internal/cli"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
)

// Pack writes the release's artifacts.
type Pack mg.Namespace

// Tar writes an archive of each bundle.
func (Pack) Tar(ctx context.Context, release, out *string) error {
	return pack(ctx, "tar", release, out)
}

// OCI writes an OCI image layout.
func (Pack) OCI(ctx context.Context, release, out *string) error {
	return pack(ctx, "oci", release, out)
}

// NuGet writes NuGet packages.
func (Pack) NuGet(ctx context.Context, release, out *string) error {
	return pack(ctx, "nuget", release, out)
}

// Wheel writes Python wheels.
func (Pack) Wheel(ctx context.Context, release, out *string) error {
	return pack(ctx, "wheel", release, out)
}

// Symbols writes the symbols of the release's binaries, by build ID.
func (Pack) Symbols(ctx context.Context, release, out *string) error {
	return pack(ctx, "symbols", release, out)
}

func pack(ctx context.Context, format string, release, out *string) error {
	job := jobs.Pack{Outgoing: jobs.Outgoing{Release: releaseDir(release)}, Format: format, Out: value(out)}
	return run(ctx, "pack", job.Run, cli.PrintSent)
}

// Publish sends the release out.
type Publish mg.Namespace

// Folder writes what a static web server or a GitHub release can serve.
func (Publish) Folder(ctx context.Context, dir string, release *string, dryRun *bool) error {
	return publish(ctx, "", dir, release, dryRun)
}

// OCI pushes to HOST/REPO:TAG.
func (Publish) OCI(ctx context.Context, reference string, release *string, dryRun *bool) error {
	return publish(ctx, "oci://", reference, release, dryRun)
}

// NuGet pushes to the feed whose service index is at the URL.
func (Publish) NuGet(ctx context.Context, url string, release *string, dryRun *bool) error {
	return publish(ctx, "nuget+", url, release, dryRun)
}

// PyPI uploads wheels to the URL, which is the one that twine takes.
func (Publish) PyPI(ctx context.Context, url string, release *string, dryRun *bool) error {
	return publish(ctx, "pypi+", url, release, dryRun)
}

func publish(ctx context.Context, scheme, destination string, release *string, dryRun *bool) error {
	job := jobs.Publish{
		Outgoing:     jobs.Outgoing{Release: releaseDir(release), DryRun: value(dryRun)},
		Destinations: []string{scheme + strings.TrimPrefix(destination, scheme)},
	}
	return run(ctx, "publish", job.Run, cli.PrintSent)
}

// Release works on whole releases.
type Release mg.Namespace

// Merge joins the comma-separated releases that several machines built.
func (Release) Merge(ctx context.Context, out, releases string) error {
	return run(ctx, "merge", jobs.Merge{Out: out, Releases: list(releases)}.Run, cli.PrintMerge)
}

// Sign signs the release's index with a minisign key: the file given, or the text in GGMLPACK_SIGN_KEY.
func (Release) Sign(ctx context.Context, release, key *string) error {
	return run(ctx, "sign", jobs.Sign{Release: releaseDir(release), KeyFile: value(key)}.Run, cli.PrintSigned)
}
