package testkit

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// Namespaced runs the top-level test again in a process that may mount file systems of its own and has no network.
// It reports whether this is that process; the caller returns at once if not.
func Namespaced(t *testing.T) bool {
	t.Helper()
	const variable = "GGMLPACK_TEST_NAMESPACED"
	if os.Getenv(variable) != "" {
		return true
	}
	unshare, binary := Need(t, "unshare"), Binary(t)
	if exec.CommandContext(t.Context(), unshare, "-rmn", "mount", "-t", "tmpfs", "none", t.TempDir()).Run() != nil {
		t.Skip("this user may not make namespaces")
	}
	cmd := exec.CommandContext(t.Context(), unshare, "-rmn", os.Args[0], "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Env = append(os.Environ(), variable+"=1", "GGMLPACK_TEST_BINARY="+binary)
	if result := Exec(t, cmd).Want(t, 0); strings.Contains(result.Stdout, "--- SKIP") {
		t.Skip(result.Stdout)
	}
	return false
}
