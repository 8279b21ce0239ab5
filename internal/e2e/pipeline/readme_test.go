//go:build linux && amd64

package pipeline

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestTheFirstCommandNeedsOnlyGoAndPython(t *testing.T) {
	testkit.Full(t)
	readme, err := os.ReadFile(filepath.Join(testkit.Root(), "README.md"))
	check(t, err)
	command := regexp.MustCompile("```sh\n(.*)").FindSubmatch(readme)[1]
	// A machine that cannot reach GitHub gets ggml's source through apt, so that is fetched out here.
	testkit.Ggmlpack(t, "build", "linux-x64/cpu/x64", "--dry-run").Want(t, 0)
	r := newRoot(t, "source")
	r.installPython()
	folders := strings.Split(output(t, "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE"), "\n")
	r.add(folders[0], folders[0])
	r.link(filepath.Join(folders[0], "bin", "go"), "go")
	r.share(folders[1])
	r.share(folders[2])
	for name := range strings.SplitSeq(output(t, "git", "-C", testkit.Root(), "ls-files"), "\n") {
		check(t, fsutil.Copy(filepath.Join(r.work, name), filepath.Join(testkit.Root(), name)))
	}
	r.run("command -v cc cmake ninja git micromamba apt-get").Want(t, 1)
	r.run(
		string(command),
		"GOMODCACHE="+folders[1],
		"GOCACHE="+folders[2],
	).Want(t, 0, "install gcc-linux-x64", "reference",
		"ok")
	if archives, _ := filepath.Glob(filepath.Join(r.work, "dist", "ggml-*-linux-x64-cpu.tar.gz")); len(archives) != 1 {
		t.Errorf("dist holds the archives %v", archives)
	}
}
