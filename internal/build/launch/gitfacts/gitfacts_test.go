package gitfacts

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestAnswersAreThoseOfGit(t *testing.T) {
	dir := testkit.Write(
		t,
		t.TempDir(),
		map[string]string{
			"CMakeLists.txt":          "",
			"ggml/CMakeLists.txt":     "",
			"ggml/include/ggml.h":     "",
			"ggml/src/CMakeLists.txt": "",
		},
	)
	git := func(line string) testkit.Result {
		args := append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"},
			strings.Fields(line)...)
		return testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, "git"), args...))
	}
	git("init").Want(t, 0)
	git("add .").Want(t, 0)
	for _, step := range []string{"commit -m one", "tag b1", "commit --allow-empty -m two", "rm CMakeLists.txt"} {
		git(step).Want(t, 0)
		testkit.Write(t, dir,
			map[string]string{"CMakeLists.txt": map[bool]string{true: "edited"}[strings.HasPrefix(step, "rm")]})
		tree, err := source.Inspect(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, question := range []string{
			"rev-parse HEAD", "rev-parse --short HEAD", "rev-parse --short=10 HEAD", "rev-list --count HEAD", "diff --quiet HEAD", "log -1 --format=%h-%ct",
			"describe --tags --abbrev=7 --dirty=+", "describe --tags --exact-match", "describe --match=NeVeRmAtCh --always --abbrev=8",
		} {
			want := git(question)
			if text, status := answer(tree.History,
				strings.Fields(question)); text != strings.TrimSpace(want.Stdout) ||
				status != want.Status {
				t.Errorf("after %q, %q gives %q and %d; git gives %q and %d",
					step, question, text, status, want.Stdout, want.Status)
			}
		}
	}
}
