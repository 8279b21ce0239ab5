package build

import (
	"maps"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
)

func TestAChangeIsDescribedByItsCause(t *testing.T) {
	last := cache.Inputs{
		recordKey:           "old",
		"source":            "1",
		sourceFile + "a.c":  "1",
		sourceFile + "b.c":  "1",
		"option OUT":        "$CACHE/work/linux-x64-rpc-00000000/bin",
		"generated sources": "1",
	}
	for want, changes := range map[string]cache.Inputs{
		"its cache entry was pruned or damaged":  {recordKey: "old"},
		"changed: tools":                         {"tools": "2", "generated sources": "2"},
		`changed: option X ("" to "1")`:          {"option X": "1"},
		"changed: how its sources are generated": {"generated sources": "2"},
		"changed: the release's name":            {"option OUT": "$CACHE/work/linux-x64-rpc-11111111/bin"},
		"changed: source (a.c, b.c (removed), c.c (new))": {
			"source": "2", sourceFile + "a.c": "2", sourceFile + "b.c": "", sourceFile + "c.c": "1",
		},
	} {
		now := maps.Clone(last)
		now[recordKey] = "new"
		maps.Copy(now, changes)
		if got := describeChange(last, now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
