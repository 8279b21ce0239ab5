package patches

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release/order"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
)

const (
	// depth is the number of earlier versions that patches start from.
	depth = 3
	// mostReads ends the search among names that hold other things.
	mostReads = 16
)

// Version is a release that a destination has.
type Version struct {
	Index *bundles.Index
	// List is nil if the version has none that can be read.
	List *patch.List
}

// Before returns the versions that do not follow own, the newest first. Those without an order keep theirs.
func Before(own string, versions []string) []string {
	before := slices.DeleteFunc(slices.Clone(versions), func(v string) bool {
		return order.Same(own, v) || order.Older(own, v)
	})
	slices.SortStableFunc(before, func(a, b string) int { return order.Compare(b, a) })
	return before
}

// Collect reads the named places in turn, until it has enough other versions of the release. A place that holds none,
// or one that is damaged, is passed over.
func Collect(own *bundles.Index, places []string, read func(place string) (Version, error)) []Version {
	var versions []Version
	others := 0
	for _, place := range places[:min(len(places), mostReads)] {
		found, err := read(place)
		if err != nil || found.Index.Name != own.Name {
			continue
		}
		if slices.ContainsFunc(versions, func(v Version) bool { return v.Index.Version == found.Index.Version }) {
			continue
		}
		versions = append(versions, found)
		if found.Index.Version != own.Version {
			others++
		}
		if others == depth {
			break
		}
	}
	return versions
}
