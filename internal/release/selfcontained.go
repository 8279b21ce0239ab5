package release

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// SelfContained reports whether a bundle has no core, because its imported libraries hold all of ggml themselves.
func SelfContained(index *bundles.Index, bundle bundles.Bundle) bool {
	isCore := func(p bundles.Part) bool { return p.Kind == bundles.KindCore }
	return !bundle.IsLinked() && !slices.ContainsFunc(index.PartsOf(bundle), isCore)
}

// GGMLName returns "ggml 1.1.1" for a message, or just "ggml" if imported libraries did not tell their version.
func GGMLName(version string) string {
	if version == "" {
		return "ggml"
	}
	return "ggml " + version
}
