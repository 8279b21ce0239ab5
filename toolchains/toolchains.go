// Package toolchains names the packages that compilers, SDKs and vendor runtimes come from. A recipe lists its own in a
// [Catalog]. The builder installs them at the versions and hashes of the lock file, which `ggmlpack lock` renews.
package toolchains

import "github.com/ggmlpack/ggmlpack/matrix"

// Catalog is the package sets of one recipe, or of the compilers.
type Catalog struct {
	// Sets maps a name, which all catalogs share, to packages that are installed into one folder.
	Sets map[string]Set
	// Runtimes are searched in order, so put a name that tells the release before those that all releases share.
	Runtimes []Runtime
	// Lock may hold a file that `ggmlpack lock` wrote, to pin Sets in every project whose own lock file does not.
	Lock []byte
}

// Set is what is asked of one package registry: one of Conda, Wheels and Debian.
type Set struct {
	// Conda holds specifications of conda-forge's packages, such as "zig=0.15.2". Their dependencies come too.
	Conda []string
	// Wheels holds pip's requirements, such as "tbb==2022.*". Their dependencies are left out.
	Wheels []string
	// Debian holds binary packages of Debian's archive, each with the suites to try in turn, such as "zlib1g trixie" or
	// "librocblas5=7.* experimental sid". Their dependencies are left out. What they have under /usr is unpacked.
	Debian []string
	// Platform is what the packages are for. Wheels and Debian's need it. Without it, conda's are for the machine that installs them.
	Platform matrix.Platform
}

// Runtime tells `ggmlpack import` where to get one release of a runtime. An import takes at most one from each catalog.
type Runtime struct {
	Platform matrix.Platform
	// Imports holds globs, parted by spaces, for the missing libraries that call for it.
	Imports string
	Sets    []string
}
