//go:build linux && amd64

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// startDistcc starts a server on loopback, and returns its entry for DISTCC_HOSTS and its log's path.
func startDistcc(t *testing.T) (host, log string) {
	t.Helper()
	log = filepath.Join(t.TempDir(), "log")
	return testkit.Daemon(t, func(port string) *exec.Cmd {
		// The locked compiler is not in distcc's list of approved ones.
		words := []string{
			testkit.Need(t, "distccd"),
			"--daemon",
			"--no-detach",
			"--listen",
			"127.0.0.1",
			"--allow",
			"127.0.0.1",
			"--enable-tcp-insecure",
			"--port",
			port,
			"--jobs",
			"1",
			"--nice",
			"0",
			"--log-level",
			"info",
			"--log-file",
			log,
		}
		if os.Getuid() == 0 {
			// As root, distccd would become a user who cannot read root's cache.
			words = append([]string{testkit.Need(t, "unshare"), "--map-user=1000", "--map-group=1000"}, words...)
		}
		server := exec.CommandContext(t.Context(), words[0], words[1:]...)
		server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		server.Cancel = func() error { return syscall.Kill(-server.Process.Pid, syscall.SIGTERM) }
		return server
	}) + "/1", log
}

func TestThreeShardsOverDistccMergeIntoTheBytesOfOneLocalRun(t *testing.T) {
	testkit.Full(t)
	shards := []string{"linux-x64/cpu/x64", "linux-x64/cpu/alderlake", "linux-x64/rpc/x64"}
	whole := testkit.Release(t, shards...)
	firstHost, firstLog := startDistcc(t)
	secondHost, secondLog := startDistcc(t)
	t.Setenv("DISTCC_HOSTS", firstHost+" "+secondHost)
	t.Setenv("DISTCC_FALLBACK", "0")
	t.Setenv("DISTCC_DIR", t.TempDir())
	t.Chdir(t.TempDir())
	merge := []string{"merge", "merged"}
	for _, cell := range shards {
		t.Setenv("GGMLPACK_CACHE", testkit.ColdCache(t))
		merge = append(merge, t.TempDir())
		testkit.Ggmlpack(t, "build", cell, "--launcher", "distcc", "--jobs", "2", "--out", merge[len(merge)-1]).Want(t, 0)
	}
	for _, path := range []string{firstLog, secondLog} {
		log, err := os.ReadFile(path)
		if compiled := strings.Count(string(log), "COMPILE_OK"); compiled == 0 {
			t.Errorf("a server compiled nothing: %v\n%s", err, log)
		} else {
			t.Logf("a server compiled %d files", compiled)
		}
	}
	testkit.Ggmlpack(t, merge...).Want(t, 0)
	testkit.Ggmlpack(t, "check", "merged").Want(t, 0)
	// The index holds the hash of every archive.
	got, _ := os.ReadFile(filepath.Join("merged", bundles.IndexFile))
	if want, err := os.ReadFile(filepath.Join(whole, bundles.IndexFile)); err != nil || string(got) != string(want) {
		t.Errorf("the merged release differs from one run's (%v):\n%s\n%s", err, got, want)
	}
}
