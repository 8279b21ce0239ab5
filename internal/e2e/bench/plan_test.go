//go:build linux && amd64

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/build"
	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// emptyRecipe widens the matrix by one backend on every platform.
type emptyRecipe matrix.Backend

func (r emptyRecipe) Backend() matrix.Backend                     { return matrix.Backend(r) }
func (emptyRecipe) Needs(matrix.Platform) (recipes.Needs, error)  { return recipes.Needs{}, nil }
func (emptyRecipe) Module(recipes.Target) (recipes.Module, error) { return recipes.Module{}, nil }

// timePlan returns the least time of a few dry runs, and how many cells and parts they planned.
func timePlan(b *testing.B, source string) (seconds float64, cells, parts int) {
	b.Helper()
	cfg := &config.Config{Name: "ggml", Source: source}
	wanted := plan.Wanted(cfg)
	least := time.Hour
	for range 5 {
		started := time.Now()
		builder, err := build.New(cfg, nil)
		check(b, err)
		result, err := builder.Run(b.Context(), build.Request{DryRun: true})
		check(b, err)
		least = min(least, time.Since(started))
		parts = len(result.Parts)
	}
	return least.Seconds(), len(wanted), parts
}

// BenchmarkPlanning plans the default matrix, and one that registered backends make ten times as large.
func BenchmarkPlanning(b *testing.B) {
	testkit.Full(b)
	source := b.TempDir()
	check(b, os.CopyFS(source, os.DirFS(ggmlTree(b).Dir)))
	b.Setenv("GGMLPACK_CACHE", b.TempDir())
	small, cells, parts := timePlan(b, source)

	list, err := os.ReadFile(filepath.Join(source, "src", "CMakeLists.txt"))
	check(b, err)
	files := map[string]string{"src/CMakeLists.txt": string(list)}
	b.Cleanup(func() { base.AddedBackends = nil })
	for i := range 9*cells/(len(matrix.Cells())/len(matrix.Backends())) + 1 {
		name := fmt.Sprint("extra", i)
		recipes.Register(emptyRecipe(name))
		files["src/ggml-"+name+"/CMakeLists.txt"] = ""
		files["src/CMakeLists.txt"] += "ggml_add_backend(" + strings.ToUpper(name) + ")\n"
	}
	testkit.Write(b, source, files)
	for b.Loop() {
		large, moreCells, moreParts := timePlan(b, source)
		b.Logf("%d cells and %d parts in %.3f s; %d and %d in %.3f s", cells, parts, small, moreCells, moreParts, large)
		b.ReportMetric(float64(moreCells)/float64(cells), "large/default-cells")
		b.ReportMetric(large/small, "large/default-time")
	}
}
