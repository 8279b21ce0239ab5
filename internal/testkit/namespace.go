package testkit

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// Unshare returns the path of unshare(1), once it has shown that this user may make namespaces and mount in them.
func Unshare(t testing.TB) string {
	t.Helper()
	unshare := Need(t, "unshare")
	probe := exec.CommandContext(t.Context(), unshare, "-rmn", "mount", "-t", "tmpfs", "none", t.TempDir())
	if output, err := probe.CombinedOutput(); err != nil {
		unable(t, "this user may not make namespaces (a container needs CAP_SYS_ADMIN): "+string(output))
	}
	return unshare
}

// Namespaced runs the top-level test again in a process that may mount file systems of its own and has no network.
// It reports whether this is that process; the caller returns at once if not.
func Namespaced(t *testing.T) bool {
	t.Helper()
	const variable = "GGMLPACK_TEST_NAMESPACED"
	if os.Getenv(variable) != "" {
		return true
	}
	unshare := Unshare(t)
	binary := Binary(t)
	cmd := exec.CommandContext(t.Context(), unshare, "-rmn", os.Args[0], "-test.v",
		"-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Env = append(os.Environ(), variable+"=1", "GGMLPACK_TEST_BINARY="+binary)
	if result := Exec(t, cmd).Want(t, 0); strings.Contains(result.Stdout, "--- SKIP") {
		unable(t, result.Stdout)
	}
	return false
}
