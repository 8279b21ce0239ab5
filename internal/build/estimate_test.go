package build

import (
	"maps"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
)

func TestAnEstimateCountsOnlyTheObjectsThatAChangeReaches(t *testing.T) {
	objects := [][]string{{"a.c", "all.h"}, {"b.c", "all.h"}, {"c.c", "all.h"}, {"d.c", "all.h"}}
	last := cache.Inputs{"hook": "$CACHE/work/core-00000000"}
	for _, c := range []struct {
		change cache.Inputs
		want   float64
	}{
		{cache.Inputs{sourceFile + "a.c": "new"}, 0.25},
		{cache.Inputs{sourceFile + "all.h": "new"}, 1},
		{cache.Inputs{sourceFile + "README.md": "new", "option BUILD_NUMBER": "2"}, 0},
		{cache.Inputs{"hook": "$CACHE/work/core-11111111"}, 0},
		{cache.Inputs{"option CMAKE_C_FLAGS": "-O1"}, 1},
	} {
		now := maps.Clone(last)
		maps.Copy(now, c.change)
		if got := shareToCompile(objects, last, now, func(string) int64 { return 9 }); got != c.want {
			t.Errorf("%v: got %v, want %v", c.change, got, c.want)
		}
	}
}
