// Package order compares the versions of releases. Publishers and loaders share it, so that they agree on what is older.
package order

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

var (
	ordered    = regexp.MustCompile(`^([A-Za-z]?)(\d+(?:\.\d+)*)([-+._].*)?$`)
	preRelease = regexp.MustCompile(`(?i)^[-._](alpha|beta|dev|nightly|pre|rc|snapshot)`)
	number     = regexp.MustCompile(`\d+`)
)

// Older reports whether version a comes before b. 1.1.1-rc.1 is older than 1.1.1, and 1.1.1.1 and 1.1.1-2 are newer.
// Versions such as commit IDs have no order, so neither of two is older.
func Older(a, b string) bool { return Compare(a, b) < 0 }

// Has reports whether a version has an order.
func Has(version string) bool { return ordered.MatchString(version) }

// Compare is negative if a is [Older] than b, positive if b is older than a, and otherwise 0.
func Compare(a, b string) int {
	x := ordered.FindStringSubmatch(a)
	y := ordered.FindStringSubmatch(b)
	if x == nil || y == nil || Same(a, b) {
		return 0
	}
	return cmp.Or(
		base.CompareVersions(x[2], y[2]),
		cmp.Compare(stage(x[3]), stage(y[3])),
		base.CompareVersions(numbers(x[3]), numbers(y[3])),
	)
}

// stage returns the word that makes a version a pre-release. A final release has none, and sorts after them all.
func stage(suffix string) string {
	word := strings.TrimLeft(preRelease.FindString(suffix), "-._")
	return cmp.Or(strings.ToLower(word), "~")
}

func numbers(suffix string) string { return strings.Join(number.FindAllString(suffix, -1), ".") }

// Same reports whether a and b are two spellings of one version, as 1.0, v1.0.0 and 1.0.0+build7 are.
func Same(a, b string) bool { return Canonical(a) == Canonical(b) }

// Canonical returns the one spelling that equal versions share: in lower case, and without a leading v, needless zeros
// or what follows a plus sign.
func Canonical(version string) string {
	version, _, _ = strings.Cut(strings.ToLower(version), "+")
	match := ordered.FindStringSubmatch(version)
	if match == nil {
		return version
	}
	fields := strings.Split(match[2], ".")
	for i, field := range fields {
		fields[i] = cmp.Or(strings.TrimLeft(field, "0"), "0")
	}
	for len(fields) > 1 && fields[len(fields)-1] == "0" {
		fields = fields[:len(fields)-1]
	}
	return strings.TrimPrefix(match[1], "v") + strings.Join(fields, ".") + match[3]
}
