// Package devtargets holds the Mage targets for working on ggmlpack itself.
package devtargets

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"

	"github.com/magefile/mage/mg"

	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// Test runs the tests, which compile a few real parts into the cache the first time.
func Test(ctx context.Context) error {
	return goTest(ctx, nil, append(race(), "-timeout=40m")...)
}

// TEST is the test namespace. Mage ignores letter case, and the name Test is taken.
type TEST mg.Namespace

// Quick runs the tests that need no compiler, no network and no other program.
func (TEST) Quick(ctx context.Context) error {
	return goTest(ctx, nil, "-short", "-vet=off", "-timeout=5m")
}

// Full runs the long builds and large downloads too, which take hours from an empty cache.
func (TEST) Full(ctx context.Context) error {
	flags := []string{"-timeout=12h", "-p=1"}
	if piece := os.Getenv(pieceVariable); piece != "" {
		pattern, err := piecePattern(piece, func() ([]byte, error) {
			return proc.Output(ctx, proc.Command(ctx, mg.GoCmd(), "test", "-list=.", "./..."))
		})
		if err != nil {
			return err
		}
		flags = append(flags, "-run="+pattern)
	}
	return goTest(ctx, []string{"GGMLPACK_TEST_FULL=1"}, flags...)
}

// Bench runs the benchmarks, each of which reports a ratio to the tool or method it replaces.
func Bench(ctx context.Context, only *string) error {
	pattern := "."
	if only != nil {
		pattern = *only
	}
	cmd := testCommand(ctx, []string{"GGMLPACK_TEST_FULL=1"}, "-timeout=6h", "-p=1", "-run=^$", "-bench="+pattern)
	cmd.Stdout = os.Stdout
	return cmd.Run()
}

// race returns the flag for the race detector, which needs a C compiler that a newcomer may lack.
func race() []string {
	if _, err := exec.LookPath("cc"); os.Getenv("CI") == "" && (err != nil || os.Getenv("CGO_ENABLED") == "0") {
		return nil
	}
	return []string{"-race"}
}

// goTest runs every package's tests, and ends with a count of those that were skipped and why.
func goTest(ctx context.Context, env []string, flags ...string) error {
	cmd := testCommand(ctx, env, append(flags, "-json")...)
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	unread := summarize(events, os.Stdout)
	// If reading stopped early, this keeps the tests from waiting on a full pipe.
	_ = events.Close()
	return errors.Join(unread, cmd.Wait())
}

func testCommand(ctx context.Context, env []string, flags ...string) *exec.Cmd {
	// Results depend on outside tools that Go's test cache cannot see.
	cmd := proc.Command(ctx, mg.GoCmd(), slices.Concat([]string{"test", "-count=1"}, flags, []string{"./..."})...)
	cmd.Env = append(cmd.Env, env...)
	cmd.Stderr = os.Stderr
	return cmd
}
