package recipes

import (
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// Profiled is a [Recipe] that also describes its backend to the configuration, the importer, the audit and the loader.
// A recipe that replaces a built-in one and has no profile keeps the built-in profile.
type Profiled interface {
	Recipe
	Profile() Profile
}

// Profile is what holds for a backend on every platform. Every field is optional.
type Profile struct {
	// Traits go into the index, where they tell a loader how to choose the backend. A backend's name begins with its Family.
	Traits bundles.Traits
	// Aliases are other spellings of an added backend's name. Package matrix has the built-in ones, as the loader takes them too.
	Aliases []string
	// Switch is the CMake option that turns the backend on. A configuration may not set it.
	Switch string
	// OnByDefault is set where ggml turns Switch on by itself, so that all other builds must turn it off.
	OnByDefault bool
	// Symbol and Macro are how a linked libggml registers the backend, if not by ggml_backend_FAMILY_reg and GGML_USE_FAMILY.
	Symbol, Macro string
	// GPUTarget checks a configured target, given in lower case, and returns its usual spelling. Without it, the backend takes none.
	GPUTarget func(text string) (string, error)
	// DividesByTarget is set if a release is to offer the module, and the runtime's kernels, for each GPU target alone.
	// That works for CUDA's fatbins and clang's offload bundles.
	DividesByTarget bool
	// Serves reports whether `build host` should build the backend for a GPU of Traits.Driver. Without it, any GPU will do.
	Serves func(GPU) bool
	// Imported returns what a module that was built some other way requires of the host, given the libraries that it
	// imports. An error, such as "imports X, so it is built with Y", says that the module is not this backend's.
	Imported func(imports []string) ([]bundles.Requirement, error)
	// Catalog defines the package sets that [SDK.Locked] names.
	Catalog toolchains.Catalog
	Vendor  Vendor
	// Wheels are the Python packages in which the vendor publishes its runtime.
	Wheels []Wheel
}

// GPU is a device of the build machine, as `ggmlpack host` describes it.
type GPU struct {
	Vendor, Target, DriverVersion string
}
