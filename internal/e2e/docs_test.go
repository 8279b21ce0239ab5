package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestTheWalkThroughsRunAsWritten(t *testing.T) {
	t.Parallel()
	testkit.Release(t)
	var script strings.Builder
	page := must(os.ReadFile(filepath.Join(testkit.Root(), "docs", "walkthroughs.md")))(t)
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(page, -1) {
		script.Write(block[1])
	}
	cmd := command(t, t.TempDir(), "sh", "-ec", script.String())
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(testkit.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	testkit.Exec(t, cmd).Want(t, 0, "computing on ", "missing-library: libgomp.so.1", "status 1")
}

func TestTheExampleConfigurationsAreValid(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(testkit.Root(), "examples", "configurations", "*.yaml")))(t)
	for _, path := range paths {
		if cfg := must(config.Load(path))(t); len(cfg.Project.Libraries) == 0 {
			t.Errorf("%s ships no library", path)
		}
	}
	if len(paths) == 0 {
		t.Error("there are no examples")
	}
}

func TestEveryLinkInTheManualLeadsToAFile(t *testing.T) {
	root := os.DirFS(testkit.Root())
	for _, page := range append(must(fs.Glob(root, "docs/*.md"))(t), "README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[#)]`).FindAllSubmatch(must(fs.ReadFile(root, page))(t), -1) {
			if _, err := os.Stat(filepath.Join(testkit.Root(), filepath.Dir(page), string(link[1]))); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
