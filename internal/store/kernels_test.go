package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestKernelsAreBoundedAndPruned(t *testing.T) {
	s := store.At(t.TempDir())
	dir := testkit.Write(t, store.KernelsOf(s).Use(), map[string]string{"notes": "the user's"})
	kernel := func(age int) string { return filepath.Join(dir, fmt.Sprintf("%064x.clbin", age)) }
	const size = 200 << 20
	for age := range 4 {
		testlibs.Write(t, kernel(age), nil)
		testlibs.Must(t, os.Truncate(kernel(age), size))
		testlibs.Must(t, os.Chtimes(kernel(age), time.Time{}, time.Now().AddDate(-1-age, 0, 0)))
	}
	wantLeft := func(want ...string) {
		t.Helper()
		if left, _ := filepath.Glob(filepath.Join(dir, "*")); fmt.Sprint(left) != fmt.Sprint(want) {
			t.Fatalf("left %q, want %q", left, want)
		}
	}
	prune := func(pruning store.Pruning, want int64) {
		t.Helper()
		if freed, err := s.Prune(t.Context(), pruning); freed != want || err != nil {
			t.Fatalf("%+v freed %d, want %d: %v", pruning, freed, want, err)
		}
	}
	store.KernelsOf(s).Trim()
	wantLeft(kernel(0), kernel(1), filepath.Join(dir, "notes"))

	testlibs.Must(t, os.Chtimes(dir, time.Time{}, time.Now().AddDate(-1, 0, 0)))
	prune(store.Pruning{Unused: time.Hour, DryRun: true}, 2*size)
	// Old kernels that a start has just used stay.
	store.KernelsOf(s).Use()
	prune(store.Pruning{Unused: time.Hour}, 0)
	prune(store.Pruning{}, 2*size)
	wantLeft(filepath.Join(dir, "notes"))
}
