package tools

import (
	"fmt"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// Headers finds a library of headers. The lock's copy serves any compiler, so the machine's own is used only with its
// own tools, and only where the variable names one.
func (f *Finder) Headers(want recipes.SDK, with Tools) (*toolchains.SDK, error) {
	if !with.WholeLocked() && os.Getenv(want.Variable) != "" {
		return toolchains.SystemSDK(want)
	}
	sdk, err := f.lock.SDK(f.cache, want)
	if err == nil {
		err = installable(sdk.Sets)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be installed (%w); set %s to a copy of it, or %s",
			want.Name, err, want.Variable, want.Remedy)
	}
	return sdk, nil
}
