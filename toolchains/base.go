package toolchains

import (
	_ "embed"

	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/matrix"
)

//go:embed ggmlpack.lock
var lock []byte

// Base returns the compilers and the tools that any recipe may name, such as "python". Its lock pins the built-in recipes' sets too.
func Base() Catalog {
	catalog := Catalog{
		Lock: lock,
		Sets: map[string]Set{
			"cmake":    {Conda: []string{"cmake", "ninja"}},
			"patchelf": {Conda: []string{"patchelf"}},
			"python":   {Conda: []string{"python=3.13"}},
			"zig":      {Conda: []string{"zig=0.15.2"}},
			// Go compiles the chooser's companion for every platform.
			"go": {Conda: []string{"go-nocgo=1.26"}},
			// ccache keeps compiled objects. A new release may not find those of an older one.
			"ccache": {Conda: []string{"ccache=4.14"}},
			// The gxx_impl packages are the compilers without conda's activation scripts and default flags.
			"gcc-linux-x64": {Conda: []string{"gxx_impl_linux-64=13", "sysroot_linux-64=" + platforms.Glibc}},
			// gcc 14 is the first with SME, which the armv9.2 levels use.
			"gcc-linux-arm64": {Conda: []string{"gxx_impl_linux-aarch64=14", "sysroot_linux-aarch64=" + platforms.Glibc}},
			"gcc-win-x64":     {Conda: []string{"gxx_impl_win-64=14"}},
			// No compiler for macOS brings OpenMP.
			"openmp-osx-arm64": {Platform: matrix.OSXArm64, Conda: []string{"llvm-openmp"}},
			"openmp-osx-x64":   {Platform: matrix.OSXX64, Conda: []string{"llvm-openmp"}},
			// A project may ask for these.
			"openssl-linux-x64":   {Platform: matrix.LinuxX64, Conda: []string{"openssl=3"}},
			"openssl-linux-arm64": {Platform: matrix.LinuxArm64, Conda: []string{"openssl=3"}},
			"openssl-win-x64":     {Platform: matrix.WinX64, Conda: []string{"openssl=3"}},
			// Vendors' DLLs import the Visual C++ runtime, which none of their wheels holds.
			"vc-runtime-win-x64": {Platform: matrix.WinX64, Conda: []string{"vc14_runtime", "vcomp14"}},
		},
		Runtimes: []Runtime{
			{matrix.LinuxX64, "libgomp.so.1", []string{"gcc-linux-x64"}},
			{matrix.LinuxArm64, "libgomp.so.1", []string{"gcc-linux-arm64"}},
			{matrix.WinX64, "vcruntime140*.dll msvcp140*.dll vcomp140.dll concrt140.dll", []string{"vc-runtime-win-x64"}},
		},
	}
	// A set named NAME-on-PLATFORM serves on that kind of machine, where the lock has no NAME for it.
	catalog.Sets["gcc-linux-arm64-on-linux-arm64"] = Set{
		Platform: matrix.LinuxArm64,
		Conda:    []string{"gxx_impl_linux-aarch64=15", "sysroot_linux-aarch64=" + platforms.Glibc},
	}
	for _, machine := range []matrix.Platform{matrix.LinuxArm64, matrix.OSXArm64, matrix.OSXX64, matrix.WinX64, matrix.WinArm64} {
		catalog.Sets["cmake-on-"+string(machine)] = Set{Platform: machine, Wheels: []string{"cmake==4.4.*", "ninja"}}
		// A locked compiler's environment is that of a POSIX system.
		if machine.OS() != "windows" {
			catalog.Sets["zig-on-"+string(machine)] = Set{Platform: machine, Wheels: []string{"ziglang==0.15.2"}}
		}
	}
	return catalog
}
