package release

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

var (
	partArchive    = regexp.MustCompile(`^` + partPrefix + `.+-[0-9a-f]{12}` + regexp.QuoteMeta(partSuffix) + `$`)
	orderedVersion = regexp.MustCompile(`^[A-Za-z]?(\d+(?:\.\d+)*)([-+._].*)?$`)
	preRelease     = regexp.MustCompile(`(?i)^[-._](alpha|beta|dev|nightly|pre|rc|snapshot)`)
	buildNumber    = regexp.MustCompile(`^[bB](\d+([-+.].*)?)$`)
	number         = regexp.MustCompile(`\d+`)
)

// Stem returns NAME-VERSION-PLATFORM-BACKEND[-VARIANT], which starts the names of a bundle's own files.
func Stem(index *bundles.Index, bundle bundles.Bundle) string {
	return strings.TrimSuffix(
		strings.Join([]string{index.Name, index.Version, string(bundle.Platform), string(bundle.Backend), bundle.Variant},
			"-"),
		"-",
	)
}

// Dotted returns a version for formats that take only numbers. The build number b6123 becomes 0.0.6123, and its
// packaging fix b6123.1 becomes 0.0.6123.1. Any other version stays as it is.
func Dotted(version string) string { return buildNumber.ReplaceAllString(version, "0.0.$1") }

// IsPartArchive reports whether a file has a name that only [Stage] gives.
func IsPartArchive(name string) bool { return partArchive.MatchString(name) }

// InTheWay returns the error, of the given kind, for something that would have to be replaced and is not ours.
func InTheWay(path string, kind error) error {
	return fault.Mark(
		fmt.Errorf("%s is in the way, and ggmlpack did not make it; move it, or choose another folder", path), kind,
	)
}

// CheckSuccession returns an error unless next may take the place of the named release without being told to.
func CheckSuccession(name, version string, next *bundles.Index) error {
	if name == next.Name && !older(next.Version, version) {
		return nil
	}
	return fmt.Errorf("it serves %s %s, and its clients would be moved to %s %s; give --take-over if that is meant",
		name, version, next.Name, next.Version)
}

// older puts 1.1.1-rc.1 before 1.1.1, and 1.1.1.1 and 1.1.1-2 after it. Versions such as commit IDs have no order.
func older(a, b string) bool {
	x := orderedVersion.FindStringSubmatch(a)
	y := orderedVersion.FindStringSubmatch(b)
	if x == nil || y == nil {
		return false
	}
	// A final release has no stage, and follows them all.
	stage := func(suffix string) string {
		return cmp.Or(strings.ToLower(strings.TrimLeft(preRelease.FindString(suffix), "-._")), "~")
	}
	numbers := func(suffix string) string { return strings.Join(number.FindAllString(suffix, -1), ".") }
	return cmp.Or(
		base.CompareVersions(x[1], y[1]),
		cmp.Compare(stage(x[2]), stage(y[2])),
		base.CompareVersions(numbers(x[2]), numbers(y[2])),
	) < 0
}
