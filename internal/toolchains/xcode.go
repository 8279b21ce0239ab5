package toolchains

import "context"

// useXcode builds either architecture on a Mac. The linker signs its output and nothing edits it afterwards,
// so signatures stay valid: install names, run paths and stripping are all link flags.
func (c *Compiler) useXcode(ctx context.Context) error {
	if err := c.findCompilers(ctx, "run `xcode-select --install`"); err != nil {
		return err
	}
	c.ABI, c.LinkFlags = ABIApple, "-Wl,-S,-x,-adhoc_codesign"
	c.Options["CMAKE_OSX_ARCHITECTURES"] = map[string]string{"amd64": "x86_64", "arm64": "arm64"}[c.Platform.Arch()]
	c.Options["CMAKE_OSX_DEPLOYMENT_TARGET"] = minimumMacOS
	// Apple's compiler has no OpenMP, and one from Homebrew would tie the bundle to that prefix.
	c.Options["GGML_OPENMP"] = "OFF"
	return nil
}
