package base

import (
	"slices"
	"strconv"
	"strings"
)

// tegra holds the compute capabilities of NVIDIA's boards, from the first Jetson to Thor. CUDA 13 renamed Thor's 10.1 to 11.0.
var tegra = []int{32, 53, 62, 72, 87, 101, 110}

// IsTegraCode reports whether a CUDA target is one that only Jetson and DRIVE boards run.
func IsTegraCode(code string) bool {
	built, kind, ok := parseCUDATarget(code)
	return ok && kind != plainPTX && slices.Contains(tegra, built)
}

// RunsOnTegra reports whether any Jetson or DRIVE board runs a CUDA target, with the newest driver.
func RunsOnTegra(code string) bool {
	return slices.ContainsFunc(
		tegra,
		func(card int) bool { return CUDARunsOn(code, "sm_"+strconv.Itoa(card), unifiedArm) },
	)
}

// unifiedArm is the CUDA version from which Orin runs the code of desktop Ampere cards.
const unifiedArm = "13.2"

// CUDARunsOn reports whether a target, such as "sm_86", "sm_120a" or "compute_75", runs on a card under a driver.
// The rules are those of "Binary Compatibility" and "Feature Availability" in NVIDIA's CUDA C++ Programming Guide.
func CUDARunsOn(code, card, driver string) bool {
	built, kind, builtOK := parseCUDATarget(code)
	have, _, haveOK := parseCUDATarget(card)
	switch {
	case !builtOK || !haveOK:
		return false
	case built == have || min(built, have) == 101 && max(built, have) == 110:
		return true
	case kind == plainPTX:
		return have > built
	case kind == ownVersionOnly || have < built || have/10 != built/10 || slices.Contains(tegra, built):
		return false
	}
	return !slices.Contains(tegra, have) || have == 87 && CompareVersions(driver, unifiedArm) >= 0
}

type cudaCode int

const (
	plainPTX       cudaCode = iota // runs on every later card
	withinMajor                    // a cubin, or a target that ends in "f": runs on later minors
	ownVersionOnly                 // a target that ends in "a"
)

func parseCUDATarget(name string) (capability int, kind cudaCode, ok bool) {
	prefix, number, _ := strings.Cut(name, "_")
	capability, err := strconv.Atoi(strings.TrimRight(number, "af"))
	switch {
	case strings.HasSuffix(number, "a"):
		kind = ownVersionOnly
	case prefix == "sm" || strings.HasSuffix(number, "f"):
		kind = withinMajor
	}
	return capability, kind, err == nil
}
