package release

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

var (
	partArchive = regexp.MustCompile(`^` + partPrefix + `.+-[0-9a-f]{12}` + regexp.QuoteMeta(partSuffix) + `$`)
	buildNumber = regexp.MustCompile(`^[bB](\d+([-+.].*)?)$`)
)

// Stem returns NAME-VERSION-PLATFORM-BACKEND[-VARIANT], which starts the names of a bundle's own files.
func Stem(index *bundles.Index, bundle bundles.Bundle) string {
	words := []string{index.Name, index.Version, string(bundle.Platform), string(bundle.Backend), bundle.Variant}
	return strings.TrimSuffix(strings.Join(words, "-"), "-")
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
