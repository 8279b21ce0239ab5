package publish

import (
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Limits names a well-known destination, whose limits are checked before anything is sent.
type Limits string

// The destinations whose limits are known. The public indexes are recognised by what they say of themselves.
const (
	GitHubRelease Limits = "github-release" // a folder whose files become the assets of one release
	NuGetGallery  Limits = "nuget-gallery"
	PyPI          Limits = "pypi"
	// NoLimits turns that recognition off, for those whose limits have been lifted.
	NoLimits Limits = "none"
)

// HasLimits reports whether the named limits apply: they were asked for, or the destination was recognised.
func (o Options) HasLimits(name Limits, recognised bool) bool {
	return slices.Contains(o.Limits, name) || recognised && !slices.Contains(o.Limits, NoLimits)
}

// CheckSize returns an error if the named file is over MaxSize.
func (r *Release) CheckSize(name string, size int64) error {
	if r.MaxSize > 0 && size > r.MaxSize {
		return TooLarge(name, size, r.MaxSize, "publish where the limit is higher")
	}
	return nil
}

// TooLarge returns the error for a file over a destination's limit. remedy is what else helps than a smaller build.
func TooLarge(name string, size, limit int64, remedy string) error {
	err := fmt.Errorf("%s has %s, which is over the limit of %s; build for fewer GPU targets, or %s",
		name, ui.Size(size), ui.Size(limit), remedy)
	return fault.Mark(err, ErrTooLarge)
}

// OverLimit returns the error for a release that breaks one of a destination's other limits.
func OverLimit(format string, args ...any) error {
	return fault.Mark(fmt.Errorf(format, args...), ErrLimit)
}
