// Package recipes declares how each backend is built.
// A recipe does no I/O: the builder finds the tools and runs the commands.
package recipes

import (
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Recipe describes one backend.
type Recipe interface {
	Backend() matrix.Backend
	// Needs returns what the backend takes to build for a platform, or an error that says why it does not exist there.
	Needs(platform matrix.Platform) (Needs, error)
	// Module returns how the backend is built once the tools are known. An error refuses the configuration.
	Module(target Target) (Module, error)
}

// Needs is what a backend asks of the build machine.
type Needs struct {
	// SDK is the zero value for a backend that needs only the compiler.
	SDK SDK
	// Runtime, if set, is a folder of the user's with the libraries to link to and ship, where the locked SDK has none.
	// It comes last in [Target.SDK].
	Runtime SDK
	// NativeOnly is set when the vendor's compiler runs only on the platform that it builds for.
	NativeOnly bool
	// MSVC is set when the vendor's compiler works only with Microsoft's, which then builds the whole platform.
	MSVC bool
	// Optional lets a release be published without the backend, unless the configuration lists it.
	Optional bool
	// CrossWhenLocked lifts NativeOnly and MSVC where the compiler and the SDK both come from the lock.
	CrossWhenLocked bool
	// Cost is the rough CPU time for one GPU target. It orders work and balances shards.
	Cost time.Duration
	// DefaultTargets is how many GPU targets are built where the configuration names none, if more than one.
	DefaultTargets int
	// MemoryPerJob is the most that one compile step takes, in bytes.
	MemoryPerJob int64
}

// SDK says where a vendor's tools and headers come from.
type SDK struct {
	// Name is how messages call the SDK.
	Name string
	// Locked names sets of [Profile.Catalog] or of toolchains.Base. With none, only the machine's own SDK can be used.
	Locked []string
	// Variable names the environment variable that points at the machine's own SDK.
	Variable string
	// VariableFirst makes a build use the SDK that Variable names, if it is set, in place of the locked one.
	VariableFirst bool
	// Folders are globs for the usual places of the machine's own SDK, best first.
	Folders []string
	// Markers are globs, relative to a folder, for files that show it to be the SDK.
	// Each entry is a list of alternatives.
	// The files' content is part of the cache key, so at least one should change with the SDK's version.
	Markers [][]string
	// Remedy says how to get the machine's own SDK.
	Remedy string
	// Installer is the name under which the setup step of the GitHub workflow installs the SDK, if it can.
	Installer string
	// OtherReleases are globs for files that show a folder to hold another release, which shares Variable.
	// The search then goes on.
	OtherReleases []string
	// MSVCBelow is the first toolset of MSVC that the SDK refuses, such as "14.50". MSVCHeader is a header of the SDK
	// whose own test of _MSC_VER says so instead.
	MSVCBelow, MSVCHeader string
}

// Target is what a module is built for and with.
type Target struct {
	Platform matrix.Platform
	// Locked is set when the SDK comes from the lock file.
	Locked bool
	// SDK holds the SDK's folders: one for each of SDK.Locked, or the machine's own. They may not exist yet.
	SDK []string
	// Found holds the file that each of SDK.Markers matched in the machine's own SDK.
	Found []string
	// CXX is the platform's C++ compiler, for vendors' compilers that drive it.
	CXX string
	// GPUTargets are the configured ones, with "native" resolved. With none, the recipe chooses.
	GPUTargets []string
	// CuBLAS is the configured one of the constants below. Empty means [CuBLASBundled].
	CuBLAS string
}

// The ways in which a release can hold cuBLAS.
const (
	CuBLASBundled  = "bundled"   // the module imports it
	CuBLASOnDemand = "on-demand" // the module starts without it, and an update fetches it
	CuBLASNone     = "none"      // the release does not hold it
)

// Module is how one backend's module is built.
type Module struct {
	// Variant names a build for particular hardware, such as "adreno".
	Variant string
	// Options are CMake variables. Those of ggml's that the source's version lacks are left out.
	Options map[string]string
	// Flags, if set, replace the platform compiler's, for a module that the vendor's own compiler builds.
	Flags *Flags
	// CMake is code that runs inside ggml's project, before any target is declared.
	CMake string
	// Env is added to the environment of the build.
	Env map[string]string
	// SourceDirs are the folders under ggml's src that the module is compiled from, besides its own.
	SourceDirs []string
	// SharedGeneration is set when the sources that the build generates are alike for every platform, and so are made
	// once.
	SharedGeneration bool
	// SplitCUDA, if set, has a locked nvcc's device code compiled once for each file and GPU target, for all platforms.
	SplitCUDA *SplitCUDA
	// SplitHIP does the same for HIP files and a locked clang.
	SplitHIP *SplitHIP
	// Stub, if set, stands in at link time for a library that the user's driver brings.
	Stub *Stub
	// Runtime holds globs for the SDK's libraries that the module links to, under the names that it imports them by,
	// such as "libcublas.so.13". The builder gathers their runtime before it compiles, and makes the module import
	// what they would not find beside themselves. The runtime part follows what the built module really imports.
	Runtime []string
	// RuntimeFolders, if set, are the only ones of [Target.SDK] that the runtime is taken from.
	RuntimeFolders []string
	// OnDemand, if set, is more of the SDK's libraries, which the module opens by itself when they are there.
	OnDemand *OnDemand
	// Headers, if set, is a library of headers that the module needs beside its SDK.
	Headers *Headers
	// TargetsOption names the option that lists the GPU targets, where the runtime has [Kernels] for each.
	TargetsOption string
	// KernelsFor, if set, lists the GPUs that a locked runtime has kernels for, which a plan must know before it is installed.
	KernelsFor []string
	// Degraded maps a regular expression to the loss of speed or function that CMake's output shows by matching it.
	// A match fails a locked build and is a warning otherwise.
	Degraded map[string]string
	// Hints maps a regular expression to what the user is told when the errors of a failed step match it.
	Hints map[string]string
	// Requires adds to what is read from the built module.
	Requires []bundles.Requirement
}

// OnDemand describes a runtime part that a first start need not wait for.
type OnDemand struct {
	// Name ends the part's ID.
	Name string
	// Libraries are as in [Module.Runtime].
	Libraries []string
	// Spares reports whether the module's code for a GPU target, such as "sm_86", works without them.
	Spares func(target string) bool
}

// Headers is a library that is only compiled in.
type Headers struct {
	// SDK has one locked set. Its variable counts only in a build with the machine's own tools.
	SDK SDK
	// Option is the CMake variable that receives its folder.
	Option string
}

// SplitCUDA says how the host half of CUDA files is compiled. The option CMAKE_CUDA_HOST_COMPILER must name the gcc
// for the build machine, which reads the device half.
type SplitCUDA struct {
	// Clang compiles the host half for Windows. For Linux it is empty, and nvcc drives the platform's gcc.
	Clang string
}

// SplitHIP says how the halves of HIP files are compiled. The option CMAKE_HIP_COMPILER names the clang for both.
type SplitHIP struct {
	// MachineCXX is the gcc for the build machine, against whose headers the device half is compiled.
	MachineCXX string
}

// Flags are in the shell's notation. A configuration's own flags add to them.
type Flags struct {
	Compile, Link string
}

// Stub describes a library of empty functions to link against, which no bundle ships.
type Stub struct {
	// File is the name by which the module will import the real library.
	File string
	// Header declares the functions, and Pattern is a regular expression whose first group is a function's name.
	Header, Pattern string
	// Option is the CMake variable that receives the path to link.
	Option string
}
