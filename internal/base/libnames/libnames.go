// Package libnames knows what ggml's libraries and modules are called on each platform, and where a bundle keeps them.
package libnames

import (
	"strings"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// Library is the name by which importers ask for one of the core's libraries. The version may be empty.
func Library(platform matrix.Platform, target, ggmlVersion string) string {
	major, _, _ := strings.Cut(ggmlVersion, ".")
	if major != "" {
		major = "." + major
	}
	switch platform.OS() {
	case "windows":
		return target + ".dll"
	case "darwin":
		return "lib" + target + major + ".dylib"
	case "android":
		return "lib" + target + ".so"
	default:
		return "lib" + target + ".so" + major
	}
}

// Module is the name that ggml's own loader looks for. It ends in .so on macOS too.
func Module(platform matrix.Platform, target string) string {
	if platform.OS() == "windows" {
		return target + ".dll"
	}
	return "lib" + target + ".so"
}

// LevelTarget is the CMake target of a CPU level's module.
func LevelTarget(platform matrix.Platform, level string) string {
	if platform == matrix.WinArm64 {
		return "ggml-cpu"
	}
	return "ggml-cpu-" + level
}

// InBundle is where a library lies in a bundle. Gradle takes an Android bundle's folder as jniLibs as it is.
func InBundle(platform matrix.Platform, name string) string {
	if platform.OS() == "android" {
		return "arm64-v8a/" + name
	}
	return name
}
