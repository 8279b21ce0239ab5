package testkit

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
)

// Every skip goes through this file, so that each has one of a few reasons, which `go tool mage test` counts.

// Need returns the path of an outside tool. Without it the test skips on a newcomer's machine and fails in CI.
func Need(t testing.TB, tool string) string {
	t.Helper()
	Slow(t)
	path, err := exec.LookPath(tool)
	if err != nil {
		Lacks(t, tool)
	}
	return path
}

// Lacks ends a test that cannot run without the named thing, as [Need] does.
func Lacks(t testing.TB, thing string) {
	t.Helper()
	unable(t, thing+" is not installed; .ci/run installs what the tests need")
}

// unable skips the test on a newcomer's machine, and fails it in CI, which must have everything.
func unable(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Only skips a test that does not apply to this machine, such as one that needs a GPU or another system.
// It is not for something of ours that is missing or broken, which must fail the test.
func Only(t testing.TB, applies bool, reason string) {
	t.Helper()
	if !applies {
		t.Skip(reason)
	}
}

// OnLinuxX64 skips a test that builds or runs linux-x64 files, on any other machine.
func OnLinuxX64(t testing.TB) {
	t.Helper()
	Only(t, runtime.GOOS == "linux" && runtime.GOARCH == "amd64", "needs a linux-x64 machine")
}

// Slow keeps a test out of `go tool mage test:quick`. The helpers that use a compiler, the network or another
// outside program call it, and so does a test that takes more than a second or two.
func Slow(t testing.TB) {
	t.Helper()
	Only(t, !testing.Short(), "runs under `go tool mage test`")
}

// Full skips a test that belongs to `go tool mage test:full`: long builds and large downloads.
func Full(t testing.TB) {
	t.Helper()
	Only(t, os.Getenv("GGMLPACK_TEST_FULL") != "", "runs under `go tool mage test:full`")
}
