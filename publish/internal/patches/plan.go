package patches

import (
	"context"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
)

// smallestRecompressed is the size of an archive below which a zstd form is not worth one more file.
const smallestRecompressed = 256 << 10

// job is one patch to make.
type job struct {
	part bundles.Part
	// from and old are the earlier version and its part. from is nil for the zstd form, which needs neither.
	from *bundles.Index
	old  bundles.Part
	// content is what the patch holds, and base is what it copies from.
	content, base []bundles.File
	// patch lacks its archive.
	patch patch.Patch

	// file has no size if the patch would save too little.
	file File
	err  error
}

// planPart returns the part's patches that the destination has, and the jobs that make the rest.
func planPart(
	ctx context.Context,
	part bundles.Part,
	versions []Version,
	destination Destination,
) (present []patch.Patch, jobs []*job) {
	var wanted []*job
	if part.Archive.Size >= smallestRecompressed {
		wanted = append(wanted, newJob(part, nil, bundles.Part{}))
	}
	var fromNewer []*job
	for _, version := range versions {
		old, found := version.Index.Part(part.ID)
		switch {
		case !found:
		case old.Archive.SHA256 != part.Archive.SHA256:
			fromNewer = append(fromNewer, newJob(part, version.Index, old))
		case version.List != nil && present == nil:
			var finished bool
			present, finished = stillThere(ctx, version.List, part, destination)
			if finished {
				// That version's publisher has tried all that is older.
				return present, needed(fromNewer, present)
			}
		}
	}
	return present, needed(append(wanted, fromNewer...), present)
}

// stillThere returns the list's patches for the part that the destination has, and whether no other is lacking.
func stillThere(
	ctx context.Context,
	list *patch.List,
	part bundles.Part,
	destination Destination,
) (present []patch.Patch, finished bool) {
	listed := list.For(part)
	for _, p := range listed {
		if destination.Has(ctx, p.Archive) {
			present = append(present, p)
		}
	}
	return present, len(present) == len(listed) && !slices.Contains(list.Unfinished, part.Archive.SHA256)
}

// needed leaves out the jobs whose patch is there, is made by an earlier job, or would give nothing.
func needed(jobs []*job, present []patch.Patch) []*job {
	known := slices.Clone(present)
	var left []*job
	for _, j := range jobs {
		same := func(p patch.Patch) bool {
			return slices.Equal(p.Files, j.patch.Files) && slices.Equal(p.Bases, j.patch.Bases)
		}
		nothingShared := j.from != nil && j.patch.Files == nil && j.patch.Bases == nil
		if len(j.content) > 0 && !nothingShared && !slices.ContainsFunc(known, same) {
			known = append(known, j.patch)
			left = append(left, j)
		}
	}
	return left
}

// newJob compares by content, so a file that was renamed is neither sent again nor lost as a base.
func newJob(part bundles.Part, from *bundles.Index, old bundles.Part) *job {
	j := &job{part: part, from: from, old: old, content: filesNotIn(part, old), base: filesNotIn(old, part)}
	j.patch.Part = part.Archive.SHA256
	if len(j.content) < len(filesNotIn(part, bundles.Part{})) {
		for _, file := range j.content {
			j.patch.Files = append(j.patch.Files, file.Path)
		}
	}
	j.patch.Bases = hashes(j.base)
	return j
}

// filesNotIn returns the part's files that have content, and whose content the other part lacks.
func filesNotIn(part, other bundles.Part) []bundles.File {
	shared := map[string]bool{}
	for _, file := range other.Files {
		shared[file.SHA256] = true
	}
	return slices.DeleteFunc(slices.Clone(part.Files), func(f bundles.File) bool {
		return f.Link != "" || f.Size == 0 || shared[f.SHA256]
	})
}

func hashes(files []bundles.File) []string {
	var sums []string
	for _, file := range files {
		sums = append(sums, file.SHA256)
	}
	return sums
}
