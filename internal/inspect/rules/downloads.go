package rules

import (
	"cmp"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// customer is one kind of user of a release: a bundle, with or without the project's programs, for any cards or
// for those of one GPU target.
type customer struct {
	bundle    bundles.Bundle
	programs  bool
	oneTarget bool
}

func (c customer) String() string {
	name := c.bundle.String()
	if c.oneTarget {
		name += " on one card"
	}
	if c.programs {
		name += " with programs"
	}
	return name
}

func customersOf(index *bundles.Index) []customer {
	var all []customer
	for _, bundle := range index.Bundles {
		parts := index.PartsOf(bundle)
		own := []customer{{bundle: bundle}}
		isDivided := func(part bundles.Part) bool { return len(index.TargetsOf(part)) > 0 }
		if !bundle.IsLinked() && slices.ContainsFunc(parts, isDivided) {
			own = append(own, customer{bundle: bundle, oneTarget: true})
		}
		all = append(all, own...)
		if slices.ContainsFunc(parts, isPrograms) {
			for _, c := range own {
				c.programs = true
				all = append(all, c)
			}
		}
	}
	return all
}

func isPrograms(part bundles.Part) bool {
	return part.Kind == bundles.KindProject && part.Variant == bundles.Programs
}

// download returns the bytes of the archives that a customer fetches, less those whose hashes are in stored.
// A host loads one CPU level and runs one GPU target, so the largest counts. No start waits for an on-demand part.
func (c customer) download(index *bundles.Index, stored map[string]bool) int64 {
	var sum, level int64
	for _, part := range index.PartsOf(c.bundle) {
		if targets := index.TargetsOf(part); c.oneTarget && len(targets) > 0 {
			part = slices.MaxFunc(targets, func(a, b bundles.Part) int { return cmp.Compare(a.Archive.Size, b.Archive.Size) })
		}
		switch {
		case stored[part.Archive.SHA256], part.Kind.IsForBuilding(), isPrograms(part) && !c.programs, part.OnDemand != nil:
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
				for _, form := range append(before.TargetsOf(part), part) {
					stored[form.Archive.SHA256] = true
				}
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
