package build

import (
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// The SDKs that .github/workflows/bundles.yaml can install, by the names that its setup step takes.
const setupNDK = "android-ndk"

var setups = map[matrix.Cell]string{
	{Platform: matrix.LinuxX64, Backend: matrix.HIP}: "rocm",
	{Platform: matrix.WinX64, Backend: matrix.HIP}:   "hip-sdk",
	{Platform: matrix.WinX64, Backend: matrix.SYCL}:  "oneapi",
}

// setupFor names what a machine needs beyond the lock and its image, and warns of each SDK that the workflow cannot install.
func (b *Builder) setupFor(l *load) string {
	var names []string
	for _, cell := range l.cells {
		if cell.Platform.OS() == "android" {
			names = append(names, setupNDK)
		}
		needs, _ := backends.Needs(cell.Platform, cell.Backend)
		if name := setups[matrix.Cell{Platform: cell.Platform, Backend: cell.Backend}]; name != "" {
			names = append(names, name)
		} else if needs.SDK.Name != "" && (b.system || len(needs.SDK.Locked) == 0) {
			b.sayOnce(
				"warning: %s needs %s, which does not come from the lock; install it with the workflow's `prepare` script",
				l.name, needs.SDK.Name,
			)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}
