//go:build linux

package split

import (
	"maps"
	"slices"
	"testing"
)

// Our own headers are written anew for each build. As dependencies, they would make Ninja compile every file again.
func TestOnlyTheProjectsFilesAreDependencies(t *testing.T) {
	j := &Job{
		Settings: Settings{Cache: "/cache", Tree: "/cache/tree"},
		places:   [][2]string{{"/cache/", ""}},
		folder:   "/cache/tree/cuda",
		read:     map[string]bool{},
	}
	j.NoteIncludes([]byte(`# 1 "<built-in>"
# 1 "/cache/tree/build//"
# 1 "/cache/tree/a.cu"
# 1 "/cache/toolchains/cuda/cuda.h" 1 3
# 1 "` + j.OwnHeaders() + `/features.h" 1 3
# 1 "/elsewhere/b c.h" 1
`))
	if got := slices.Sorted(maps.Keys(j.read)); !slices.Equal(got, []string{"/cache/tree/a.cu", "/elsewhere/b c.h"}) {
		t.Errorf("the dependencies are %q", got)
	}
}
