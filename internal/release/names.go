package release

import (
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// Stem returns NAME-VERSION-PLATFORM-BACKEND[-VARIANT], which starts the names of a bundle's own files.
func Stem(index *bundles.Index, bundle bundles.Bundle) string {
	return strings.TrimSuffix(strings.Join([]string{index.Name, index.Version, string(bundle.Platform), string(bundle.Backend), bundle.Variant}, "-"), "-")
}
