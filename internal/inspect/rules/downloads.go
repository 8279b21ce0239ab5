package rules

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// customer is one kind of user of a release: a bundle, with or without the project's programs.
type customer struct {
	bundle   bundles.Bundle
	programs bool
}

func (c customer) String() string {
	if c.programs {
		return c.bundle.String() + " with programs"
	}
	return c.bundle.String()
}

func customersOf(index *bundles.Index) []customer {
	var all []customer
	for _, bundle := range index.Bundles {
		all = append(all, customer{bundle, false})
		if slices.ContainsFunc(index.PartsOf(bundle), isPrograms) {
			all = append(all, customer{bundle, true})
		}
	}
	return all
}

func isPrograms(part bundles.Part) bool {
	return part.Kind == bundles.KindProject && part.Variant == bundles.Programs
}

// download returns the bytes of the archives that a customer fetches, less those whose hashes are in stored.
// A host loads one CPU level, so the largest counts.
func (c customer) download(index *bundles.Index, stored map[string]bool) int64 {
	var sum, level int64
	for _, part := range index.PartsOf(c.bundle) {
		switch {
		case stored[part.Archive.SHA256], part.Kind == bundles.KindDev, isPrograms(part) && !c.programs:
		case part.Kind == bundles.KindLevel:
			level = max(level, part.Archive.Size)
		default:
			sum += part.Archive.Size
		}
	}
	return sum + level
}

// downloads tells, for each customer of the new release, the size of a first install and of the update.
func downloads(before, after *bundles.Index) []Change {
	var changes []Change
	earlier := customersOf(before)
	for _, c := range customersOf(after) {
		change := Change{Kind: KindDownload, What: Added, Bundle: c.bundle.String(), Name: c.String()}
		change.SizeAfter = c.download(after, nil)
		if i := slices.IndexFunc(earlier, func(old customer) bool { return old.String() == c.String() }); i >= 0 {
			stored := map[string]bool{}
			for _, part := range before.PartsOf(earlier[i].bundle) {
				stored[part.Archive.SHA256] = true
			}
			change.SizeBefore = earlier[i].download(before, nil)
			change.Update = c.download(after, stored)
			change.What = Changed
			if change.Update == 0 && change.SizeBefore == change.SizeAfter {
				change.What = Unchanged
			}
		}
		changes = append(changes, change)
	}
	return changes
}
