package standin

import (
	"maps"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// WithData writes a release for linux-x64 with a Vulkan module, whose vendor runtime holds the given files.
func WithData(t testing.TB, spec Spec, files map[string][]byte) string {
	t.Helper()
	spec.Backends = []matrix.Backend{matrix.Vulkan}
	dir := Release(t, spec)
	inputs := []release.Input{{Path: "licenses/vendor/EULA", Role: bundles.RoleLicense, Data: []byte("terms\n")}}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		inputs = append(inputs, release.Input{Path: path, Role: bundles.RoleData, Data: files[path]})
	}
	runtime := bundles.Part{Kind: bundles.KindRuntime, Platform: matrix.LinuxX64, Backend: matrix.Vulkan}
	Add(t, dir, spec, Stage(t, runtime, inputs...))
	return dir
}
