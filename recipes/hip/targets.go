package hip

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Radeon RX 6000 to 9000 and the Ryzen AI chips. AMD supports Instinct cards on Linux only.
var (
	radeonTargets   = []string{"gfx1030", "gfx1100", "gfx1101", "gfx1102", "gfx1150", "gfx1151", "gfx1200", "gfx1201"}
	instinctTargets = []string{"gfx908", "gfx90a", "gfx942"}
	gfxName         = regexp.MustCompile(`^gfx(\d{1,2}[0-9a-f]{2}|\d+(-\d)?-generic)(:(sramecc|xnack)[+-])*$`)
)

func gfxTarget(text string) (string, error) {
	if name := "gfx" + strings.TrimPrefix(strings.ToLower(text), "gfx"); gfxName.MatchString(name) {
		return name, nil
	}
	return "", fmt.Errorf(
		"%q is no GPU target of hip; write one like gfx1100, gfx90a or gfx11-generic, as rocminfo prints them", text,
	)
}

// gfxTargets returns a CMake list in a fixed order, so that the order of a configuration does not cause a compile.
func gfxTargets(target recipes.Target) (string, error) {
	var targets []string
	for _, text := range target.GPUTargets {
		name, err := gfxTarget(text)
		if err != nil {
			return "", err
		}
		targets = append(targets, name)
	}
	if len(targets) == 0 {
		targets = defaultTargets(target.Platform, target.Locked)
	}
	slices.Sort(targets)
	return strings.Join(slices.Compact(targets), ";"), nil
}

// lockedKernels are the GPUs that the locked rocBLAS, which is for Linux, has kernels for.
var lockedKernels = strings.Fields("gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 " +
	"gfx1010 gfx1030 gfx1100 gfx1101 gfx1102 gfx1151 gfx1200 gfx1201")

func defaultTargets(platform matrix.Platform, locked bool) []string {
	if platform != matrix.LinuxX64 {
		return slices.Clone(radeonTargets)
	}
	all := slices.Concat(radeonTargets, instinctTargets)
	return slices.DeleteFunc(all, func(target string) bool { return locked && !slices.Contains(lockedKernels, target) })
}
