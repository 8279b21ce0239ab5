package release_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestOnlyOurLinesOfTheSumsChange(t *testing.T) {
	old := strings.Repeat("0", 64)
	fresh := strings.Repeat("1", 64)
	theirs := []string{
		"\n",
		"# note\r\n",
		old + " *app.exe\n",
		old + "  app.zip\n",
		old + "  app.cdx.json\n",
		old + "  ggml-1-src.tar.gz\n",
		"SHA256 (a) = " + old + "\n",
	}
	gone := []string{
		old + "  ggml-1-win-x64-cpu.slim.zip\n",
		old + "  ggml-1-win-x64-cpu.cdx.json\n",
		old + "  ggml-1.index.json\n",
		old + "  part-win-x64-core-0123456789ab.tgz\n",
	}
	eachSeed(t, 20, func(t *testing.T, random *rand.Rand) {
		lines := shuffled(random, slices.Concat(theirs, gone, []string{old + " *index.json\r\n"}))
		dir := testkit.Write(t, t.TempDir(), map[string]string{release.SumsFile: strings.Join(lines, "")})
		sums, err := release.ReadSums(dir, "ggml")
		must(t, err)
		sums.Ours["index.json"] = fresh
		must(t, sums.Write())
		want := strings.Join(slices.DeleteFunc(lines, func(line string) bool { return !slices.Contains(theirs, line) }),
			"") + fresh + "  index.json\n"
		if got, _ := os.ReadFile(filepath.Join(dir, release.SumsFile)); string(got) != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}
