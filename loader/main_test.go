package loader_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const (
	isolatedVariable = "LOADER_TEST_ISOLATED"
	noInitVariable   = "LOADER_TEST_NO_INIT"
)

var quiet = loader.LogTo(slog.New(slog.DiscardHandler))

func TestMain(m *testing.M) {
	// On a busy machine, a download from loopback may take longer than a start waits for a new version.
	if os.Getenv(isolatedVariable) == "" {
		_ = os.Setenv("GGMLPACK_UPDATE_WAIT", "5m")
	}
	if os.Getenv(noInitVariable) == "" {
		loader.Init()
	}
	if mode := os.Getenv(timingVariable); mode != "" {
		timeOneStart(mode, os.Args[1])
	}
	for _, name := range []string{"GGMLPACK_BACKEND", "GGMLPACK_RELEASE", "GGMLPACK_TIMEOUT", "GGMLPACK_MODULE_PATH"} {
		if os.Getenv(isolatedVariable) == "" {
			_ = os.Unsetenv(name)
		}
	}
	status := m.Run()
	removeKit()
	os.Exit(status)
}

// isolated runs the calling test again in a process of its own, which holds no ggml yet, and reports whether this is
// that process. setUp runs in the first process, and hands things on through the environment.
func isolated(t *testing.T, setUp func()) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		return true
	}
	setUp()
	cmd := selfCommand(t)
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	result := testkit.Exec(t, cmd).Want(t, 0, "--- PASS: "+t.Name())
	t.Log(strings.ReplaceAll(result.Stdout+result.Stderr, "--- PASS", "passed"))
	return false
}

// selfCommand runs the calling test in a new process.
func selfCommand(t *testing.T) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	return exec.CommandContext(t.Context(), self, "-test.run", pattern, "-test.v")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// equal compares by printed form, so that a list of names can be written as one string.
func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// report is what pick, devices and check print under --json.
type report struct {
	loader.Choice
	Devices  []loader.Device
	Products []loader.Result
	OK       bool
	Levels   []struct {
		Level, Status, Message string
		RanOn                  string `json:"ran_on"`
	}
}

func decode(t testing.TB, result testkit.Result) report {
	t.Helper()
	var r report
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil {
		t.Fatalf("%q: %v\n%s%s", result.Args, err, result.Stdout, result.Stderr)
	}
	return r
}

func run(t testing.TB, status int, args ...string) report {
	t.Helper()
	return decode(t, testkit.Ggmlpack(t, append(args, "--json")...).Want(t, status))
}

func wantRejection(
	t testing.TB,
	rejected []loader.Rejection,
	backend matrix.Backend,
	reason loader.Reason,
	texts ...string,
) {
	t.Helper()
	for _, r := range rejected {
		if r.Backend == backend && r.Reason == reason {
			testkit.WantError(t, fmt.Errorf("%s", r.Message), texts...)
			return
		}
	}
	t.Fatalf("%s is not rejected as %s: %v", backend, reason, rejected)
}
