package drivers

import (
	"cmp"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// unstated holds the defaults of docs/release-format.md, for an index that states no traits.
// A new backend needs no row, as its recipe puts its traits in the index.
var unstated = map[matrix.Backend]bundles.Traits{
	matrix.CUDA13: {Driver: "cuda", Priority: 600},
	matrix.CUDA12: {Driver: "cuda", Priority: 590},
	matrix.HIP:    {Driver: "hip", Priority: 500, Registry: "ROCm"},
	matrix.SYCL:   {Driver: "level-zero", Priority: 400},
	matrix.Metal:  {Driver: "metal", Priority: 300, Registry: "MTL"},
	matrix.Vulkan: {Driver: "vulkan", Priority: 200},
	matrix.OpenCL: {Driver: "opencl", Priority: -100},
	matrix.BLAS:   {Priority: -200},
	matrix.RPC:    {Priority: -300, OnRequest: true},
	// A module that is added by its path has no major version in its name.
	"cuda": {Driver: "cuda"},
}

// TraitsOf returns a bundle's traits, stated or not. Their Family is never empty.
func TraitsOf(bundle bundles.Bundle) bundles.Traits {
	traits := bundle.Traits
	if traits.Priority == 0 {
		traits = cmp.Or(unstated[bundle.Backend], bundles.Traits{Priority: -1000, OnRequest: true})
	}
	traits.Family = cmp.Or(traits.Family, bundle.Backend.Family())
	return traits
}
