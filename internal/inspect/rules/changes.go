package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// Change is one difference between two inputs. Package audit describes the fields.
type Change struct {
	Kind, What, Bundle, Name string
	Before, After            string
	SizeBefore, SizeAfter    int64
	Update                   int64
}

// The kinds of change, in the order of a report.
const (
	KindVersion     = "version"
	KindBundle      = "bundle"
	KindDownload    = "download"
	KindRequirement = "requirement"
	KindComponent   = "component"
	KindPart        = "part"
	KindFile        = "file"
)

// What happened to a thing.
const (
	Added     = "added"
	Removed   = "removed"
	Changed   = "changed"
	Unchanged = "unchanged"
)

// item is one thing on one side of a comparison. Two items of one key differ if their text or their hash does.
type item struct {
	bundle, name string
	text, hash   string
	size         int64
}

// items holds things by a key that is the same on both sides.
type items map[string]item

func compareItems(kind string, before, after items) []Change {
	all := maps.Clone(before)
	maps.Copy(all, after)
	var changes []Change
	for _, key := range slices.Sorted(maps.Keys(all)) {
		old, existed := before[key]
		current, exists := after[key]
		change := Change{
			Kind: kind, What: Changed, Bundle: all[key].bundle, Name: all[key].name,
			Before: old.text, After: current.text, SizeBefore: old.size, SizeAfter: current.size,
		}
		// A file of a plain folder has no hash.
		sameHash := old.hash == current.hash || old.hash == "" || current.hash == ""
		switch {
		case !existed:
			change.What = Added
		case !exists:
			change.What = Removed
		case old.text == current.text && old.size == current.size && sameHash:
			continue
		}
		changes = append(changes, change)
	}
	return changes
}

// changesBetween lists all that differs, whether or not users lose by it.
func changesBetween(before, after comparedInput) []Change {
	compare := func(kind string, list func(comparedInput) items) []Change {
		return compareItems(kind, list(before), list(after))
	}
	if before.index == nil || after.index == nil {
		return slices.Concat(compare(KindRequirement, requirementItems), compare(KindFile, fileItems))
	}
	// All that a new or lost bundle requires would only repeat that it is new or lost.
	requirements := slices.DeleteFunc(
		compareItems(KindRequirement, requirementItems(before.stated()), requirementItems(after.stated())),
		func(c Change) bool { return before.files[c.Bundle] == nil || after.files[c.Bundle] == nil },
	)
	return slices.Concat(
		compare(KindVersion, versionItems),
		compare(KindBundle, bundleItems),
		downloads(before.index, after.index),
		requirements,
		compare(KindComponent, componentItems),
		compare(KindPart, partItems),
		compare(KindFile, partFileItems),
	)
}

func versionItems(in comparedInput) items {
	found := items{
		"1": {name: "release", text: in.index.Version},
		"3": {name: "ggml", text: bundles.Project{Version: in.index.GGML.Version, Commit: in.index.GGML.Commit}.String()},
	}
	if project := in.index.Project; project.Name != "" {
		found["2"] = item{
			name: project.Name,
			text: bundles.Project{Version: project.Version, Commit: project.Commit}.String(),
		}
	}
	return found
}

func bundleItems(in comparedInput) items {
	found := items{}
	for _, bundle := range in.index.Bundles {
		found[bundle.String()] = item{bundle: bundle.String(), name: bundle.String()}
	}
	return found
}

func requirementItems(in comparedInput) items {
	found := items{}
	for _, group := range in.Groups {
		for _, r := range group.Requires {
			text := strings.Join(slices.Concat(strings.Fields(r.Min), r.Names, targetNames(r.Targets)), " ")
			key := in.key(group.Name+"/_") + "\x00" + group.Platform + "\x00" + string(r.Type)
			found[key] = item{bundle: group.title(), name: string(r.Type), text: text}
		}
	}
	return found
}

func componentItems(in comparedInput) items {
	versions := map[string][]string{}
	for _, part := range in.index.Parts {
		for _, c := range part.Components {
			versions[c.Name] = append(versions[c.Name], c.Version)
		}
	}
	found := items{}
	for name, list := range versions {
		slices.Sort(list)
		found[name] = item{name: name, text: strings.Join(slices.Compact(list), " ")}
	}
	return found
}

func partItems(in comparedInput) items {
	found := items{}
	for _, part := range in.index.Parts {
		found[part.ID] = item{name: part.ID, hash: part.Archive.SHA256, size: part.Archive.Size}
	}
	return found
}

// partFileItems has a release's files once for each platform, however many bundles share them.
func partFileItems(in comparedInput) items {
	found := items{}
	for _, part := range in.index.Parts {
		for _, file := range part.Files {
			found[part.ID+"\x00"+in.key(file.Path)] = item{
				bundle: part.ID,
				name:   file.Path,
				hash:   file.SHA256,
				size:   file.Size,
			}
		}
	}
	return found
}

func fileItems(in comparedInput) items {
	found := items{}
	for bundle, files := range in.files {
		for _, file := range files {
			found[bundle+"\x00"+in.key(file.Path)] = item{bundle: bundle, name: file.Path, hash: file.SHA256, size: file.Size}
		}
	}
	return found
}
