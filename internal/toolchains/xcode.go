package toolchains

import (
	"context"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
)

// useXcode builds either architecture on a Mac. The linker signs its output and nothing edits it afterwards,
// so signatures stay valid: install names, run paths and stripping are all link flags.
func (c *Compiler) useXcode(ctx context.Context) error {
	if err := c.findCompilers(ctx, "run `xcode-select --install`"); err != nil {
		return err
	}
	c.ABI = ABIApple
	c.LinkFlags = "-Wl,-S,-x,-adhoc_codesign"
	c.Options["CMAKE_OSX_ARCHITECTURES"] = strings.Replace(platforms.Of(c.Platform).Arch.GNU, "aarch64", "arm64", 1)
	c.Options["CMAKE_OSX_DEPLOYMENT_TARGET"] = platforms.MacOS
	// Apple's compiler has no OpenMP, and one from Homebrew would tie the bundle to that prefix. The lock may add one.
	c.Options["GGML_OPENMP"] = "OFF"
	return nil
}
