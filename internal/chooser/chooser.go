// Package chooser names the files with which a bundle's libggml follows the loader's choice in any program.
// The folder layer holds the code that is compiled into libggml, and companion the program that chooses for it.
package chooser

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const (
	// OptionsFile lies beside libggml, and holds the options that an application ships.
	OptionsFile = "ggmlpack-options.json"
	// PlanVariable names a file whose plan the layer follows without starting the companion.
	PlanVariable = "GGMLPACK_PLAN"
)

// Program returns the companion's file name.
func Program(platform matrix.Platform) string {
	if platform.OS() == "windows" {
		return "ggmlpack-chooser.exe"
	}
	return "ggmlpack-chooser"
}

// In reports whether a part is a core that was built with the chooser.
func In(part bundles.Part) bool {
	return part.Kind == bundles.KindCore &&
		slices.ContainsFunc(part.Files, func(file bundles.File) bool { return file.Path == Program(part.Platform) })
}
