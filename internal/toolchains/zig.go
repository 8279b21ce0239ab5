package toolchains

import (
	"cmp"
	"fmt"

	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
)

// zigArmFlags respells ggml's -march=armv8.2-a+fp16, which zig reads as the name of a CPU, as features of the oldest
// CPU.
const zigArmFlags = `
get_target_property(options ${target} COMPILE_OPTIONS)
if(options)
  list(TRANSFORM options REPLACE "^-march=armv8-a" "-mcpu=%[1]s")
  list(TRANSFORM options REPLACE "^-march=armv([89])\\.([0-9])-a" "-mcpu=%[1]s+v\\1_\\2a")
  list(TRANSFORM options REPLACE "\\+fp16" "+fullfp16")
  list(TRANSFORM options REPLACE "\\+nosve" "-sve-sve2")
  set_property(TARGET ${target} PROPERTY COMPILE_OPTIONS ${options})
endif()
`

// zigRiscvFlags respells ggml's -march=rv64gc_v in the same way, and covers two places where ggml expects GNU tools.
// Its assembly leaves off the policies of vsetvli, which LLVM insists on, so macros add GNU's defaults. And it takes
// __riscv_v_intrinsic to mean that vectors are on, though clang always defines that.
const zigRiscvFlags = `
get_target_property(options ${target} COMPILE_OPTIONS)
if("-march=rv64gc_v" IN_LIST options)
  file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/vset.h" CONTENT [[
    #define GGMLPACK_VSET(op, OP) __asm__(".macro " #op " d,n,w,m,t=tu,k=mu\n" #OP " \\d,\\n,\\w,\\m,\\t,\\k\n.endm");
    GGMLPACK_VSET(vsetvli, VSETVLI) GGMLPACK_VSET(vsetivli, VSETIVLI)]])
  list(TRANSFORM options REPLACE "^-march=rv64gc_v" "-mcpu=baseline_rv64+v")
  set_property(TARGET ${target} PROPERTY COMPILE_OPTIONS ${options} "-include${CMAKE_BINARY_DIR}/vset.h")
else()
  set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS -U__riscv_v_intrinsic)
endif()
`

// zigX64Flags asks for 512-bit registers, which clang takes as implied by -mavx512f but zig turns off unless they are
// named.
const zigX64Flags = `
get_target_property(options ${target} COMPILE_OPTIONS)
if("-mavx512f" IN_LIST options)
  set_property(TARGET ${target} APPEND PROPERTY COMPILE_OPTIONS -mevex512)
endif()
`

// zigWindowsExports turns ggml's marks of visibility into exports. With none, the linker exports everything,
// the C runtime's atexit included, and the next link fails on that.
const zigWindowsExports = `add_compile_options("-Dvisibility(kind)=dllexport")
`

// zigMacModules links modules as libraries, since zig's linker cannot make a bundle.
const zigMacModules = `set(CMAKE_SHARED_MODULE_CREATE_C_FLAGS -shared)
set(CMAKE_SHARED_MODULE_CREATE_CXX_FLAGS -shared)
`

func (c *Compiler) useZig(zig, cache string) {
	target := "--target=" + platforms.Of(c.Platform).Zig
	c.ABI = ABILLVM
	c.CC = []string{zig, "cc", target}
	c.CXX = []string{zig, "c++", target}
	// zig compiles its C++ library once for each level of optimisation, and CMake's test programs get only these flags.
	c.CFlags = "-g0 -O3"
	c.CXXFlags = "-g0 -O3"
	c.LinkFlags = "-s"
	c.Env["ZIG_GLOBAL_CACHE_DIR"] = cache
	c.Env["ZIG_LOCAL_CACHE_DIR"] = cache
	c.Options["GGML_OPENMP"] = "OFF"
	c.Options["CMAKE_LINK_DEPENDS_USE_LINKER"] = "OFF"
	if c.Platform.Musl() {
		// Otherwise CMake's first test program makes zig compile the whole of musl, and programs could load no module.
		c.CC = append(c.CC, "-dynamic")
		c.CXX = append(c.CXX, "-dynamic")
	}
	switch c.Platform.Arch() {
	case "arm64":
		// For macOS, clang's intrinsics assume at least an M1.
		c.AdjustTarget = fmt.Sprintf(zigArmFlags,
			cmp.Or(map[string]string{"darwin": "apple_m1"}[c.Platform.OS()], "generic"))
	case "riscv64":
		c.AdjustTarget = zigRiscvFlags
	case "amd64":
		c.AdjustTarget = zigX64Flags
	}
	switch c.Platform.OS() {
	case "linux":
		c.LinkFlags += " " + buildID
	case "windows":
		c.Prelude = zigWindowsExports
		c.LinkFlags += " -Wl,--build-id=fast"
	case "darwin":
		c.Prelude = zigMacModules
		// CMake insists on this tool, but never runs it when the build already has its final names.
		c.Options["CMAKE_INSTALL_NAME_TOOL"] = "false"
		c.Options["GGML_ACCELERATE"] = "OFF"
	}
}
