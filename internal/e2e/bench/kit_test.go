//go:build linux && amd64

package bench

import (
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

func check(b *testing.B, errs ...error) {
	b.Helper()
	if err := errors.Join(errs...); err != nil {
		b.Fatal(err)
	}
}

func userCache(b *testing.B) string {
	b.Helper()
	cache, err := fsutil.CacheRoot()
	check(b, err)
	return cache
}

// ggmlTree returns the default ggml, or the archive in GGMLPACK_TEST_SOURCE on a machine with no network.
func ggmlTree(b *testing.B) *source.Tree {
	b.Helper()
	tree, err := source.Get(b.Context(), source.Request{Source: os.Getenv("GGMLPACK_TEST_SOURCE"), Cache: userCache(b)})
	check(b, err)
	return tree
}

// cost is in seconds. cpu counts every descendant.
type cost struct{ wall, cpu float64 }

func measure(b *testing.B, commands ...*exec.Cmd) cost {
	b.Helper()
	var total cost
	for _, cmd := range commands {
		one, _ := measureOne(b, cmd)
		total.wall += one.wall
		total.cpu += one.cpu
	}
	return total
}

// measureOne also returns what the command said of its progress.
func measureOne(b *testing.B, cmd *exec.Cmd) (cost, string) {
	b.Helper()
	started := time.Now()
	result := testkit.Exec(b, cmd).Want(b, 0)
	return cost{
		time.Since(started).Seconds(),
		testkit.CPUTime(cmd).Seconds(),
	}, result.Stderr
}

// buildCommand runs `ggmlpack build` in dir, which stands for a checkout.
func buildCommand(b *testing.B, dir, cache string, args ...string) *exec.Cmd {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), testkit.Binary(b), append([]string{"build"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GGMLPACK_CACHE="+cache)
	return cmd
}

// remoteCache starts an empty registry and returns a repository in it.
func remoteCache(b *testing.B) string {
	b.Helper()
	return "oci://" + standin.Serve(b, registry.New(registry.Logger(log.New(io.Discard, "", 0)))).Host + "/parts"
}

func options(text string) []string {
	return strings.Fields("-D" + strings.Join(strings.Fields(text), " -D"))
}
