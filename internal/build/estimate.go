package build

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/gitfacts"
)

// partOverhead is the rough CPU time of CMake, the link, the archive and the audit, which run even if nothing compiles.
const partOverhead = 8 * time.Second

// estimate is the rough CPU time of a task's pending parts, less the objects that its tree can keep.
func (r inputRecords) estimate(t *task) time.Duration {
	folder := t.job.Spec.Folder
	objects := folder.Objects()
	size := func(name string) int64 {
		info, err := os.Stat(filepath.Join(folder.Source(), name))
		if err != nil {
			return 0
		}
		return info.Size()
	}
	var total time.Duration
	for _, part := range t.pending() {
		share := 1.0
		last := r.read(part)
		if now, err := recordOf(part); err == nil && last != nil {
			share = shareToCompile(objectsOf(part, objects), last, now, size)
		}
		total += min(t.job.Cost, partOverhead+time.Duration(share*float64(t.job.Cost)))
	}
	return total
}

// objectsOf returns the sources of each of a part's objects. Only levels share a tree.
func objectsOf(part *partState, objects map[string][]string) [][]string {
	var own [][]string
	for object, sources := range objects {
		if part.planned.Level == "" || strings.Contains(object, "/"+part.planned.Targets[0]+".dir/") {
			own = append(own, sources)
		}
	}
	return own
}

// shareToCompile guesses how much of a part's work a change undoes. Some files are slow for their length and others
// for their templates, so an object weighs half by its source's size and half like any other.
func shareToCompile(objects [][]string, last, now cache.Inputs, size func(name string) int64) float64 {
	if len(objects) == 0 || slices.ContainsFunc(changedInputs(last, now), reachesEveryObject) {
		return 1
	}
	changed := func(name string) bool { return now[sourceFile+name] != last[sourceFile+name] }
	var count, bytes, allBytes float64
	for _, sources := range objects {
		weight := float64(1 + size(sources[0]))
		allBytes += weight
		if slices.ContainsFunc(sources, changed) {
			count++
			bytes += weight
		}
	}
	return (count/float64(len(objects)) + bytes/allBytes) / 2
}

// reachesEveryObject reports whether a changed input is likely to change all of a part's commands.
func reachesEveryObject(input string) bool {
	switch {
	case input == "tools" || input == "sdk":
		return true
	case strings.HasPrefix(input, "variable "):
		return input != "variable "+gitfacts.Variable
	case input == "option GGML_BUILD_COMMIT":
		return false
	default:
		return input == "hook" || strings.HasPrefix(input, "option GGML_") || strings.HasPrefix(input, "option CMAKE_")
	}
}
