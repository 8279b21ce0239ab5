package vendors

import (
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/recipes"
)

const vcRuntimeFiles = `vcruntime140*.dll msvcp140*.dll vcomp140.dll concrt140.dll vccorlib140.dll vcamp140.dll`

var (
	gnu  = []string{"gcc", "gomp", "general public license"}
	llvm = []string{"llvm", "openmp"}

	vcRuntime = base.ParseGlobs(vcRuntimeFiles)
	vcDebug   = base.ParseGlobs(
		`vcruntime140*d.dll msvcp140d*.dll msvcp140_[12]d.dll vcomp140d.dll concrt140d.dll ucrtbased.dll`,
	)
)

// common describes the libraries that belong to no one backend.
var common = recipes.Vendor{
	Drivers: []recipes.Driver{
		{From: "the graphics driver", Files: `libGL.so.1 libEGL.so.1 libGLX.so.0 libdxcore.so`},
		{From: "Qualcomm's DSP driver", Files: `libcdsprpc.so libcdsprpc.dll`},
	},
	Packages: []recipes.Package{
		{
			Name:     "GCC's OpenMP runtime",
			Files:    `libgomp.so* libgomp-1.dll`,
			From:     "the compiler's own folder or the libgomp conda package; GGML_OPENMP=OFF builds without it",
			Licensor: gnu,
		},
		{
			Name:     "GCC's runtime",
			Files:    `libgcc_s*.dll libgcc_s.so* libstdc++-6.dll libstdc++.so.6* libgfortran* libquadmath* libatomic.so* libatomic-1.dll`,
			From:     "the compiler's own folder",
			Licensor: gnu,
		},
		{
			Name:     "MinGW's thread library",
			Files:    `libwinpthread-1.dll`,
			From:     "the compiler's own folder",
			Licensor: []string{"mingw", "winpthread"},
		},
		{
			Name:  "MSVC's LLVM OpenMP runtime",
			Files: `libomp140*.dll`,
			From:  "Visual Studio, which forbids shipping it; link with /openmp or with LLVM's own libomp.dll",
		},
		{
			Name:     "LLVM's OpenMP runtime",
			Files:    `libomp.so* libomp.dll libomp.dylib`,
			From:     "the compiler's own folder or the llvm-openmp conda package",
			Licensor: llvm,
		},
		{
			Name:     "LLVM's C++ runtime",
			Files:    `libc++_shared.so libc++.so* libc++abi.so* libc++.1.dylib libc++.dll libunwind.dll`,
			From:     "the compiler's own folder or the libcxx conda package",
			Licensor: llvm,
		},
		{
			Name:       "the Visual C++ runtime",
			Files:      vcRuntimeFiles,
			From:       "Visual Studio's Redist folder or the vc14_runtime conda package; /MT links it in",
			Unmodified: true,
		},
	},
}

// IsVCRuntime reports whether a DLL is part of the Visual C++ redistributable, which Windows does not come with.
func IsVCRuntime(name string) bool { return vcRuntime.Match(name) && !vcDebug.Match(name) }

// NotRedistributable returns why a vendor does not let a file be shipped, or "".
func NotRedistributable(name string) string {
	switch {
	case vcDebug.Match(name):
		return "it is a debug build of the Visual C++ runtime, which Microsoft does not let anyone ship; build in Release mode"
	case base.ParseGlobs("libomp140*.dll").Match(name):
		return "it comes from Visual Studio's debug_nonredist folder, which Microsoft does not let anyone ship; link with /openmp or with LLVM's own libomp.dll"
	}
	return ""
}
