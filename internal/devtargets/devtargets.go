// Package devtargets holds the Mage targets for working on ggmlpack itself.
package devtargets

import (
	"context"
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
	return goTest(ctx, []string{"GGMLPACK_TEST_FULL=1"}, "-timeout=6h", "-p=1", "-run=^$", "-bench="+pattern)
}

// race returns the flag for the race detector, which needs a C compiler that a newcomer may lack.
func race() []string {
	if _, err := exec.LookPath("cc"); os.Getenv("CI") == "" && (err != nil || os.Getenv("CGO_ENABLED") == "0") {
		return nil
	}
	return []string{"-race"}
}

func goTest(ctx context.Context, env []string, flags ...string) error {
	// Results depend on outside tools that Go's test cache cannot see.
	cmd := proc.Command(ctx, mg.GoCmd(), slices.Concat([]string{"test", "-count=1"}, flags, []string{"./..."})...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
