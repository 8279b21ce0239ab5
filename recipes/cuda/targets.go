package cuda

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// oldestFor13 is the lowest compute capability that CUDA 13 compiles for.
const oldestFor13 = 75

var (
	firstNumber = regexp.MustCompile(`\d+`)
	spelling    = regexp.MustCompile(`^(sm|compute|)[_-]?([3-9]|1\d)\.?(\d[af]?)(-real|-virtual|)$`)
)

// architecture respells a target such as "8.6", "sm_86" or "compute_75" as CMake takes it.
func architecture(text string) (string, error) {
	match := spelling.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return "", fmt.Errorf("%q is no GPU target of cuda; write one like 86, 8.6, sm_86, 120a-real or compute_75", text)
	}
	// nvcc's sm_86 is machine code and compute_86 is PTX.
	if match[4] == "" {
		match[4] = map[string]string{"sm": "-real", "compute": "-virtual"}[match[1]]
	}
	return match[2] + match[3] + match[4], nil
}

// capability returns 86 for "sm_86" or "86-real".
func capability(target string) int {
	number, _ := strconv.Atoi(firstNumber.FindString(target))
	return number
}

// architectures returns the value of CMAKE_CUDA_ARCHITECTURES.
func (r Recipe) architectures(target recipes.Target) ([]string, error) {
	if len(target.GPUTargets) == 0 {
		return r.releaseDefaults(target), nil
	}
	var architectures []string
	for _, text := range target.GPUTargets {
		architecture, err := architecture(text)
		if err != nil {
			return nil, err
		}
		if r.Major >= 13 && capability(architecture) < oldestFor13 {
			return nil, fmt.Errorf("CUDA %d cannot compile for %s, nor any card below sm_%d; build cuda12 for it",
				r.Major, text, oldestFor13)
		}
		if !slices.Contains(architectures, architecture) {
			architectures = append(architectures, architecture)
		}
	}
	return architectures, nil
}

// releaseDefaults gives machine code to each generation in wide use, since PTX needs a driver as new as the toolkit.
// PTX covers Maxwell and P100 below them, and B200 and later cards above.
func (r Recipe) releaseDefaults(target recipes.Target) []string {
	architectures := []string{"75-real", "80-real", "86-real", "89-real", "90"}
	if r.Major < 13 {
		architectures = slices.Insert(architectures, 0, "50-virtual", "61-real", "70-real")
	}
	// Jetson Orin and Thor. They share a runtime with other Arm machines only from CUDA 13 on.
	if r.Major >= 13 && target.Platform == matrix.LinuxArm64 {
		architectures = append(architectures, "87-real", "110-real")
	}
	if r.atLeast12(8, target) {
		architectures = append(architectures, "120a-real")
	}
	// GB10, the only sm_121, comes with an Arm CPU.
	if r.atLeast12(9, target) && target.Platform == matrix.LinuxArm64 {
		architectures = append(architectures, "121a-real")
	}
	return architectures
}

// minorOf12 finds the release in a path such as lib64/libcudart.so.12.4.127 or v12.4\bin\cudart64_12.dll.
var minorOf12 = regexp.MustCompile(`(?:\.so\.|[/\\]v)12\.(\d+)`)

// atLeast12 reports whether the toolkit is known to be release 12.minor or later.
func (r Recipe) atLeast12(minor int, target recipes.Target) bool {
	if r.Major > 12 || target.Locked {
		return true
	}
	match := minorOf12.FindStringSubmatch(target.Found[foundCudart])
	if match == nil {
		return false
	}
	found, _ := strconv.Atoi(match[1])
	return found >= minor
}
