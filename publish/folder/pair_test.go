//go:build unix

package folder

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestThePairMatchesAfterEveryStep(t *testing.T) {
	next := map[string][]byte{pair[0]: []byte("new"), pair[1]: []byte("new")}
	count := len(switchSteps("", next))
	for cut := range count + 1 {
		dir := testkit.Write(t, t.TempDir(), map[string]string{pair[0]: "old", pair[1]: "old"})
		served := func() string {
			signed, _ := os.ReadFile(filepath.Join(dir, pair[0]))
			index, _ := os.ReadFile(filepath.Join(dir, pair[1]))
			return string(signed) + " " + string(index)
		}
		for _, step := range switchSteps(dir, next)[:cut] {
			if err := step(); err != nil {
				t.Fatal(err)
			}
		}
		before := served()
		if before != "new new" && (before != "old old" || cut == count) {
			t.Errorf("cut after %d steps, the folder serves %q", cut, before)
		}
		err := settle(dir)
		if left, _ := os.ReadDir(
			dir,
		); err != nil || served() != before || len(left) != 2 || !left[0].Type().IsRegular() ||
			!left[1].Type().IsRegular() {
			t.Errorf("settled after %d steps, it holds %v and serves %q: %v", cut, left, served(), err)
		}
	}
}
