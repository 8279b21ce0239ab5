package collect

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// Unserved returns those of the GPU targets for which one of the SDK's libraries needs kernels and has none.
// A library that is not there, or has no kernels at all, is left for [Gather] to report.
func Unserved(roots, libraries, targets []string) (unserved []string) {
	sdk := newSDK(roots, false)
	for _, pattern := range libraries {
		for _, file := range sdk.findIn(sdk.usual, pattern, fsutil.Exists) {
			kernels, ok := vendors.KernelsOf(filepath.Base(file))
			if !ok || !kernels.EveryTarget {
				continue
			}
			folder, _ := kernelFolder(&library{found: file}, kernels)
			var served []string
			for _, kernel := range filesUnder(folder) {
				if gpu := base.GfxTargetIn(strings.TrimPrefix(kernel, folder)); gpu != "" {
					served = append(served, gpu)
				}
			}
			for _, target := range targets {
				if len(served) > 0 && !serves(served, target) && !slices.Contains(unserved, target) {
					unserved = append(unserved, target)
				}
			}
		}
	}
	return unserved
}

// serves reports whether kernels for these AMD GPUs leave a target with some. Other vendors' targets need none.
func serves(gpus []string, target string) bool {
	return !strings.HasPrefix(target, "gfx") ||
		slices.ContainsFunc(gpus, func(gpu string) bool { return base.GfxRunsOn(target, gpu) })
}
