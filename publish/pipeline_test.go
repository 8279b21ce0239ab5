package publish_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// startEnvironment keeps the user's caches, so that real ggml is compiled once for all tests.
var startEnvironment = os.Environ()

func runIn(t *testing.T, dir string, program string, args ...string) testkit.Result {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, program), args...)
	cmd.Dir = dir
	cmd.Env = startEnvironment
	return testkit.Exec(t, cmd)
}

func TestThePipelinesFilesPassTheirToolsChecks(t *testing.T) {
	workflows, _ := filepath.Glob(filepath.Join(testkit.Root(), ".github", "workflows", "*.yaml"))
	runIn(t, testkit.Root(), "actionlint", workflows...).Want(t, 0)
	runIn(t, testkit.Root(), "goreleaser", "check").Want(t, 0, "validated")
}

func TestTheSnapshotsCommandDoesTheMainJob(t *testing.T) {
	testkit.Full(t)
	dist := testkit.Release(t)
	checkout := t.TempDir()
	outside := t.TempDir()
	runIn(t, checkout, "git", "clone", "--quiet", testkit.Root(), ".").Want(t, 0)
	if err := os.CopyFS(filepath.Join(checkout, "dist"), os.DirFS(dist)); err != nil {
		t.Fatal(err)
	}
	runIn(t, checkout, "go", "tool", "mage", "release:snapshot").Want(t, 0)
	made := filepath.Join(checkout, "packages", "goreleaser")
	checksums, _ := os.ReadFile(filepath.Join(made, "checksums.txt"))
	for _, name := range []string{"linux_arm64.tar.gz", "windows_amd64.zip", "darwin_arm64.tar.gz", "linux-x64-cpu.tar.gz", "index.json"} {
		if !strings.Contains(string(checksums), name) {
			t.Errorf("the release lacks %s:\n%s", name, checksums)
		}
	}
	archives, _ := filepath.Glob(filepath.Join(made, "*linux_amd64.tar.gz"))
	runIn(t, outside, "tar", "-xzf", archives[0]).Want(t, 0)
	command := filepath.Join(outside, "ggmlpack")
	runIn(t, outside, command, "--version").Want(t, 0, "SNAPSHOT")
	runIn(t, outside, command, "build", "linux-x64/cpu/x64", "linux-x64/cpu/haswell").Want(t, 0)
	runIn(t, outside, command, "check", "dist").Want(t, 0, "CPU")
}
