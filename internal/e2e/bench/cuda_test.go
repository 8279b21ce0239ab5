//go:build linux && amd64

package bench

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/cuda"
)

// BenchmarkSplitCUDA builds the whole module. It compiles device code for eight targets in all, in about ten hours of CPU time.
func BenchmarkSplitCUDA(b *testing.B) {
	testkit.Full(b)
	const linux, windows, baselines = "linux-x64/cuda13/x64", "win-x64/cuda13/x64", "linux-x64/cpu/x64,win-x64/cpu/x64"
	recipe := cuda.Recipe{Major: 13}
	compiler := lockedTools(b, recipe, matrix.LinuxX64)
	lockedTools(b, recipe, matrix.WinX64)
	lock, lockErr := toolchains.LoadLock("")
	needs, needsErr := recipe.Needs(matrix.LinuxX64)
	check(b, lockErr, needsErr)
	sdk, err := lock.SDK(userCache(b), needs.SDK)
	check(b, err)
	module, err := recipe.Module(
		recipes.Target{
			Platform:   matrix.LinuxX64,
			Locked:     true,
			SDK:        sdk.Dirs,
			CXX:        compiler.CXX[0],
			GPUTargets: []string{"sm_90"},
		},
	)
	check(b, err)
	module.Options["GGML_CPU"] = "OFF"
	build := func(cache, cells, gpuTargets string) cost {
		checkout := testkit.Write(b, b.TempDir(),
			map[string]string{"ggmlpack.yaml": "gpu-targets: {cuda13: [" + gpuTargets + "]}\n"})
		return measure(b, buildCommand(b, checkout, cache, cells))
	}
	for b.Loop() {
		cache := testkit.ColdCache(b)
		other := testkit.ColdCache(b)
		build(cache, baselines, "sm_90")
		build(other, baselines, "sm_90")
		cold := build(cache, linux, "sm_90")
		b.ReportMetric(build(cache, windows, "sm_90").cpu/cold.cpu, "windows/linux-cpu")
		b.ReportMetric(cold.cpu/measure(b, plainBuild(b, compiler, ggmlTree(b).Dir, module)...).cpu, "cold/plain-cpu")
		build(cache, linux, "sm_86, sm_90")
		b.ReportMetric(build(cache, linux, "sm_86, sm_89, sm_90").cpu/build(other, linux, "sm_86, sm_89, sm_90").cpu,
			"third/all-cpu")
	}
}
