package plan

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestTheReleasesVersion(t *testing.T) {
	const commit = "0123456789abcdef"
	for _, c := range []struct {
		form    string
		history source.History
		// want is empty where the history does not suffice.
		want string
	}{
		{"", source.History{}, "1.2.3"},
		{"{version}+{commit}", source.History{Commit: commit}, "1.2.3+0123456"},
		{"b{build}", source.History{Commit: commit, Count: 7}, "b7"},
		{"b{build}", source.History{Commit: commit, Tag: "b6000", Distance: 2}, "b6002"},
		{"b{build}", source.History{Commit: commit, Tag: "v6000"}, ""},
		{"{commit}", source.History{}, ""},
	} {
		tree := &source.Tree{GGMLDir: ".", Version: "1.2.3", History: c.history}
		id, err := identify(&config.Config{Version: c.form}, tree)
		if c.want == "" {
			testkit.WantError(t, err, "needs the project's git history")
		} else if err != nil || id.head.Version != c.want {
			t.Errorf("%q with %+v gives %q (%v), want %q", c.form, c.history, id.head.Version, err, c.want)
		}
	}
}
