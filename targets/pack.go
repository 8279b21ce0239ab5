package targets

import (
	"context"

	"github.com/magefile/mage/mg"
)

// Pack writes the release's artifacts.
type Pack mg.Namespace

// Tar writes an archive of each bundle.
func (Pack) Tar(ctx context.Context, release, out, config, maxSize *string, partial, noSmoke *bool) error {
	return pack(ctx, "tar", release, flags{
		"out": out, "config": config, "max-size": maxSize, "partial": partial, "no-smoke": noSmoke,
	})
}

// OCI writes an OCI image layout.
func (Pack) OCI(
	ctx context.Context,
	release, out, config, maxSize, tag, key, channel *string,
	partial, noSmoke, takeOver *bool,
) error {
	return pack(ctx, "oci", release, flags{
		"out": out, "config": config, "max-size": maxSize, "partial": partial, "no-smoke": noSmoke,
		"tag": tag, "take-over": takeOver, "key": key, "channel": channel,
	})
}

// NuGet writes NuGet packages.
func (Pack) NuGet(
	ctx context.Context,
	release, out, config, maxSize, prefix, layout *string,
	partial, noSmoke *bool,
) error {
	return pack(ctx, "nuget", release, flags{
		"out": out, "config": config, "max-size": maxSize, "partial": partial, "no-smoke": noSmoke,
		"prefix": prefix, "layout": layout,
	})
}

// Wheel writes Python wheels.
func (Pack) Wheel(ctx context.Context, release, out, config, maxSize, prefix *string, partial, noSmoke *bool) error {
	return pack(ctx, "wheel", release, flags{
		"out": out, "config": config, "max-size": maxSize, "partial": partial, "no-smoke": noSmoke, "prefix": prefix,
	})
}

// NPM writes npm packages.
func (Pack) NPM(
	ctx context.Context,
	release, out, config, maxSize, prefix, layout *string,
	partial, noSmoke *bool,
) error {
	return pack(ctx, "npm", release, flags{
		"out": out, "config": config, "max-size": maxSize, "partial": partial, "no-smoke": noSmoke,
		"prefix": prefix, "layout": layout,
	})
}

// Symbols writes the symbols of the release's binaries, by build ID.
func (Pack) Symbols(ctx context.Context, release, out, config *string, partial *bool) error {
	return pack(ctx, "symbols", release, flags{"out": out, "config": config, "partial": partial})
}

// As writes the release in any format that the command knows.
func (Pack) As(ctx context.Context, format string, release, out, config, prefix *string, partial, noSmoke *bool) error {
	if err := refuseFlags(format); err != nil {
		return err
	}
	return pack(ctx, format, release, flags{
		"out": out, "config": config, "prefix": prefix, "partial": partial, "no-smoke": noSmoke,
	})
}

func pack(ctx context.Context, format string, release *string, given flags) error {
	given["format"] = &format
	return run(ctx, "pack", given, releaseDir(release))
}
