//go:build linux && amd64

package bench

import (
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
	"github.com/ggmlpack/ggmlpack/recipes/cpu"
	"github.com/ggmlpack/ggmlpack/recipes/vulkan"
)

// lockedTools installs a recipe's tools, so that no measurement holds a download.
func lockedTools(b *testing.B, recipe recipes.Recipe, platform matrix.Platform) *toolchains.Compiler {
	b.Helper()
	lock, lockErr := toolchains.LoadLock("")
	needs, needsErr := recipe.Needs(platform)
	check(b, lockErr, needsErr)
	compiler, compilerErr := lock.Compiler(userCache(b), platform)
	sdk, sdkErr := lock.SDK(userCache(b), needs.SDK)
	check(b, compilerErr, sdkErr)
	for _, set := range slices.Concat(compiler.Sets, sdk.Sets) {
		check(b, set.Install(b.Context(), nil))
	}
	return compiler
}

// plainBuild is what a project does by hand for a backend, with our compiler, flags and options.
func plainBuild(b *testing.B, c *toolchains.Compiler, ggml string, module recipes.Module) []*exec.Cmd {
	b.Helper()
	dir := b.TempDir()
	configure := append(
		options(`CMAKE_BUILD_TYPE=Release BUILD_SHARED_LIBS=ON GGML_BACKEND_DL=ON GGML_NATIVE=OFF GGML_CCACHE=OFF
		GGML_ALL_WARNINGS=OFF GGML_BUILD_TESTS=OFF GGML_BUILD_EXAMPLES=OFF`),
		"-S",
		ggml,
		"-B",
		dir,
		"-G",
		"Ninja",
	)
	for _, variables := range []map[string]string{c.Options, module.Options, {
		"CMAKE_MAKE_PROGRAM": c.Ninja, "CMAKE_C_COMPILER": c.CC[0], "CMAKE_CXX_COMPILER": c.CXX[0], "CMAKE_C_FLAGS": c.CFlags,
		"CMAKE_CXX_FLAGS": c.CXXFlags, "CMAKE_SHARED_LINKER_FLAGS": c.LinkFlags, "CMAKE_MODULE_LINKER_FLAGS": c.LinkFlags,
	}} {
		for name, value := range variables {
			configure = append(configure, "-D"+name+"="+value)
		}
	}
	commands := []*exec.Cmd{
		exec.CommandContext(b.Context(), c.CMake, configure...),
		exec.CommandContext(b.Context(), c.Ninja, "-C", dir, "-j", strconv.Itoa(runtime.GOMAXPROCS(0))),
	}
	for _, cmd := range commands {
		cmd.Env = c.Environ(nil)
	}
	return commands
}

// BenchmarkLevels builds the core and all x86 levels. Our side also audits and archives them.
func BenchmarkLevels(b *testing.B) {
	testkit.Full(b)
	const cells = "linux-x64/cpu"
	compiler := lockedTools(b, cpu.Recipe{}, matrix.LinuxX64)
	ggml := ggmlTree(b)
	levels, err := cpu.Recipe{}.Module(recipes.Target{Platform: matrix.LinuxX64})
	check(b, err)
	for b.Loop() {
		checkout := b.TempDir()
		cache := testkit.ColdCache(b)
		remote := remoteCache(b)
		cold := measure(b, buildCommand(b, checkout, cache, cells))
		again := measure(b, buildCommand(b, checkout, cache, cells))
		newCheckout := measure(b, buildCommand(b, b.TempDir(), cache, cells))
		measure(b, buildCommand(b, checkout, cache, cells, "--cache-to", remote))
		newMachine := measure(b, buildCommand(b, b.TempDir(), b.TempDir(), cells, "--cache-from", remote))
		plain := measure(b, plainBuild(b, compiler, ggml.Dir, levels)...)
		b.Logf("seconds: plain %+.1f, cold %+.1f, new checkout %+.2f, new machine %+.2f",
			plain, cold, newCheckout, newMachine)
		b.ReportMetric(cold.cpu/plain.cpu, "cold/plain-cpu")
		b.ReportMetric(cold.wall/plain.wall, "cold/plain-wall")
		b.ReportMetric(again.wall, "again-s")
		b.ReportMetric(newCheckout.wall/cold.wall, "checkout/cold-wall")
		b.ReportMetric(newMachine.wall/cold.wall, "machine/cold-wall")
	}
}

// BenchmarkSecondVulkan builds the module for linux-x64 and then for linux-arm64, with the rest of both bundles cached.
func BenchmarkSecondVulkan(b *testing.B) {
	testkit.Full(b)
	lockedTools(b, vulkan.Recipe{}, matrix.LinuxX64)
	lockedTools(b, vulkan.Recipe{}, matrix.LinuxArm64)
	const baselines = "linux-x64/cpu/x64,linux-arm64/cpu/armv8.0_1"
	remote := remoteCache(b)
	testkit.Release(b, baselines, "--cache-to", remote)
	for b.Loop() {
		checkout := b.TempDir()
		cache := testkit.ColdCache(b)
		measure(b, buildCommand(b, checkout, cache, baselines, "--cache-from", remote))
		first := measure(b, buildCommand(b, checkout, cache, "linux-x64/vulkan/x64"))
		second := measure(b, buildCommand(b, checkout, cache, "linux-arm64/vulkan/armv8.0_1"))
		b.Logf("seconds: first %+.1f, second %+.1f", first, second)
		b.ReportMetric(second.cpu/first.cpu, "second/first-cpu")
	}
}
