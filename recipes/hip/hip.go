// Package hip is the recipe for ggml's HIP backend. It uses a locked clang with Debian's ROCm, or the machine's ROCm.
package hip

import (
	"errors"
	"time"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Recipe builds the hip module.
type Recipe struct{}

// Backend implements recipes.Recipe.
func (Recipe) Backend() matrix.Backend { return matrix.HIP }

// Needs implements recipes.Recipe.
func (Recipe) Needs(platform matrix.Platform) (recipes.Needs, error) {
	if platform != matrix.LinuxX64 && platform != matrix.WinX64 {
		return recipes.Needs{}, errors.New("AMD makes ROCm for x86-64 Linux with glibc and for x86-64 Windows only")
	}
	needs := recipes.Needs{
		SDK:             ownSDK(platform),
		NativeOnly:      true,
		MSVC:            platform == matrix.WinX64,
		CrossWhenLocked: true,
		Cost:            50 * time.Minute,
		DefaultTargets:  len(defaultTargets(platform, false)),
		MemoryPerJob:    2 << 30,
	}
	needs.SDK.Locked = lockedSets(platform)
	if platform == matrix.WinX64 {
		needs.Runtime = windowsRuntime
	} else {
		// AMD's ROCm serves older hosts and more GPUs than Debian's, which a user who names it must not lose.
		needs.SDK.VariableFirst = true
	}
	return needs, nil
}

// linuxLinkFlags leave the module the host's libstdc++. ROCm's libraries load it anyway, and a second copy would only
// split the exception state.
const linuxLinkFlags = "-Wl,--build-id=sha1 -Wl,--enable-new-dtags"

// Module implements recipes.Recipe.
func (Recipe) Module(target recipes.Target) (recipes.Module, error) {
	gfx, err := gfxTargets(target)
	if err != nil {
		return recipes.Module{}, err
	}
	module := recipes.Module{
		Options: map[string]string{
			"GGML_HIP":    "ON",
			"GPU_TARGETS": gfx,
			// Each of these would otherwise need more of ROCm than a bundle carries.
			"GGML_HIP_RCCL":          "OFF",
			"GGML_HIP_ROCWMMA_FATTN": "OFF",
			"GGML_HIP_GRAPHS":        "ON",
			"GGML_HIP_NO_VMM":        "ON",
			// Only the core and the CPU levels use OpenMP, and ROCm's clang does not build those.
			"GGML_OPENMP": "OFF",
		},
		Runtime:       []string{"libamdhip64.so.[0-9]", "librocblas.so.[0-9]", "libhipblas.so.[0-9]"},
		SourceDirs:    []string{"ggml-cuda"},
		TargetsOption: "GPU_TARGETS",
	}
	if target.Platform == matrix.WinX64 {
		module.Runtime = []string{"amdhip64*.dll", "rocblas.dll", "*hipblas.dll"}
	}
	if target.Locked {
		useLockedSets(&module, target)
	} else {
		useOwnSDK(&module, target)
	}
	return module, nil
}
