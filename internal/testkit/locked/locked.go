// Package locked gives tests the tools of the built-in lock.
package locked

import (
	"errors"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// Set installs the named set in the user's cache. It skips the test on a machine that the lock does not cover whole.
func Set(t testing.TB, name string) toolchains.Set {
	t.Helper()
	testkit.OnLinuxX64(t)
	testkit.Slow(t)
	cache, cacheErr := fsutil.CacheRoot()
	lock, err := toolchains.LoadLock("")
	if err := errors.Join(cacheErr, err); err != nil {
		t.Fatal(err)
	}
	set, err := lock.Set(cache, name)
	if err != nil {
		t.Fatal(err)
	}
	if set.Installable() != nil {
		testkit.Need(t, "micromamba")
	}
	if err := set.Install(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	return set
}
