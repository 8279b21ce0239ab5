package shards

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

func linuxRunner() string { return platforms.Of(matrix.LinuxX64).Runner }

// usesLock reports whether a backend's SDK will come from the lock.
func (r Request) usesLock(needs recipes.Needs) bool {
	isSet := func(sdk recipes.SDK) bool { return r.IsSet != nil && r.IsSet(sdk.Variable) }
	switch {
	case r.System || len(needs.SDK.Locked) == 0:
		return false
	case needs.Runtime.Name != "":
		// Without the user's folder, only the platform's own runner can get that runtime.
		return isSet(needs.Runtime)
	}
	return !needs.SDK.VariableFirst || !isSet(needs.SDK)
}

// lockedRunner names the GitHub Actions runner that can build a backend for a platform, given the locked toolchain.
func (r Request) lockedRunner(platform matrix.Platform, backend matrix.Backend) string {
	needs, _ := backends.Needs(platform, backend)
	if needs.NativeOnly && (!needs.CrossWhenLocked || !r.usesLock(needs)) {
		return cmp.Or(platforms.Of(platform).Runner, linuxRunner())
	}
	return linuxRunner()
}

// systemRunner serves a build without the locked toolchain. One backend that cannot be cross-compiled then takes its
// whole platform to that platform's own runner.
func (r Request) systemRunner(cells []matrix.Cell) func(matrix.Platform, matrix.Backend) string {
	native := map[matrix.Platform]string{}
	for _, cell := range cells {
		if needs, _ := backends.Needs(cell.Platform, cell.Backend); needs.NativeOnly {
			native[cell.Platform] = platforms.Of(cell.Platform).Runner
		}
	}
	return func(platform matrix.Platform, backend matrix.Backend) string {
		return cmp.Or(native[platform], r.lockedRunner(platform, backend))
	}
}

// workByRunner returns one cell for each part. Every shard builds the core, and two compilers give two different ones.
// So all of a platform goes to one kind of runner, but for Windows, where a release can hold a second core for MSVC.
// That core needs CPU levels of its own.
func workByRunner(cells []matrix.Cell, runnerOf func(matrix.Platform, matrix.Backend) string) map[string][]matrix.Cell {
	runners := map[matrix.Platform]string{}
	for _, cell := range cells {
		runner := runnerOf(cell.Platform, cell.Backend)
		if runners[cell.Platform] == "" || runner != runnerOf(cell.Platform, matrix.CPU) {
			runners[cell.Platform] = runner
		}
	}
	type part struct {
		matrix.Cell
		runner string
	}
	work := map[string][]matrix.Cell{}
	seen := map[part]bool{}
	for _, cell := range cells {
		runner := runners[cell.Platform]
		if cell.Platform.OS() == "windows" {
			runner = runnerOf(cell.Platform, cell.Backend)
		}
		if strings.HasPrefix(runner, "windows") && lacksUnderMSVC(cell) && hasLevelUnderMSVC(cells, cell) {
			continue
		}
		module := part{matrix.Cell{Platform: cell.Platform, Backend: cell.Backend}, runner}
		level := part{matrix.Cell{Platform: cell.Platform, Level: cell.Level}, runner}
		switch {
		case cell.Backend != matrix.CPU && !seen[module]:
			work[runner] = append(work[runner], cell)
		case !seen[level]:
			work[runner] = append(work[runner], matrix.Cell{Platform: cell.Platform, Backend: matrix.CPU, Level: cell.Level})
		}
		seen[module] = true
		seen[level] = true
	}
	return work
}

// hasLevelUnderMSVC reports whether the cells have this one's backend with a level that MSVC compiles.
func hasLevelUnderMSVC(cells []matrix.Cell, cell matrix.Cell) bool {
	return slices.ContainsFunc(cells, func(other matrix.Cell) bool {
		return other.Platform == cell.Platform && other.Backend == cell.Backend && !lacksUnderMSVC(other)
	})
}

func lacksUnderMSVC(cell matrix.Cell) bool {
	return (&toolchains.Compiler{ABI: toolchains.ABIMSVC}).Lacks(cell.Level) != nil
}
