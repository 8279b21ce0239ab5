// Package platforms is the one table of platforms and architectures. Package matrix exports what users need of it.
package platforms

import (
	"slices"
	"strings"
)

// The floors of the baseline: the oldest hosts that a bundle may assume without stating a requirement.
const (
	Glibc = "2.28"
	// The GCC runtimes are those of RHEL 8 and Debian 10, which have that glibc.
	Libstdcxx = "3.4.25"
	CXXABI    = "1.3.11"
	Libgcc    = "7.0.0"
	// MacOS is the oldest release with the Accelerate interface that ggml uses.
	MacOS = "13.3"
	// AndroidAPI is the first level whose Vulkan loader exports the 1.1 functions that ggml imports.
	AndroidAPI = "28"
)

// Arch is a CPU architecture.
type Arch struct {
	// Go is its name in Go, Debian and OCI, RID that in a platform's name, and GNU that in triples, CMake and qemu.
	Go, RID, GNU string
	// ELFMachine and ELFFlags are what the header of its libraries holds.
	ELFMachine uint16
	ELFFlags   uint32
	// GlibcLoader is the interpreter of its glibc programs.
	GlibcLoader string
}

var (
	amd64 = Arch{Go: "amd64", RID: "x64", GNU: "x86_64", ELFMachine: 62, GlibcLoader: "/lib64/ld-linux-x86-64.so.2"}
	arm64 = Arch{Go: "arm64", RID: "arm64", GNU: "aarch64", ELFMachine: 183, GlibcLoader: "/lib/ld-linux-aarch64.so.1"}
	// The flags say that floats are passed in registers, without which glibc refuses a library.
	riscv64 = Arch{
		Go:          "riscv64",
		RID:         "riscv64",
		GNU:         "riscv64",
		ELFMachine:  243,
		ELFFlags:    4,
		GlibcLoader: "/lib/ld-linux-riscv64-lp64d.so.1",
	}
)

// Platform is one row of the table.
type Platform struct {
	// Name is a .NET runtime identifier.
	Name string
	Arch Arch
	// Levels start with the baseline, which every CPU of the platform runs.
	Levels []Level
	// GCC is the triple of the locked gcc, which brings OpenMP. Where none is packaged, Zig is the target that zig builds for.
	GCC, Zig string
	// Conda is the platform's folder in a conda channel.
	Conda string
	// Wheels are the tags that a wheel for it may have. pip does not infer the older ones from the newest.
	Wheels []string
	// Runner is GitHub's runner of this platform.
	Runner string
	// Optional marks a platform added after the first release. A release may lack it unless its configuration lists it.
	Optional bool
}

// All lists the platforms in the order in which they are shown and built.
var All = []Platform{
	{
		Name:   "linux-x64",
		Arch:   amd64,
		Levels: x86Levels,
		GCC:    "x86_64-conda-linux-gnu",
		Conda:  "linux-64",
		Wheels: manylinux(amd64),
		Runner: "ubuntu-24.04",
	},
	{
		Name:   "linux-arm64",
		Arch:   arm64,
		Levels: linuxArmLevels,
		GCC:    "aarch64-conda-linux-gnu",
		Conda:  "linux-aarch64",
		Wheels: manylinux(arm64),
		Runner: "ubuntu-24.04-arm",
	},
	{Name: "linux-musl-x64", Arch: amd64, Levels: x86Levels, Zig: "x86_64-linux-musl"},
	{Name: "linux-musl-arm64", Arch: arm64, Levels: linuxArmLevels, Zig: "aarch64-linux-musl"},
	{
		Name:   "win-x64",
		Arch:   amd64,
		Levels: x86Levels,
		GCC:    "x86_64-w64-mingw32",
		Conda:  "win-64",
		Wheels: []string{"win_amd64"},
		Runner: "windows-2022",
	},
	{
		Name:   "win-arm64",
		Arch:   arm64,
		Levels: windowsArmLevels,
		Zig:    "aarch64-windows-gnu",
		Conda:  "win-arm64",
		Wheels: []string{"win_arm64"},
		Runner: "windows-11-arm",
	},
	{
		Name:   "osx-arm64",
		Arch:   arm64,
		Levels: appleLevels,
		Zig:    "aarch64-macos." + MacOS,
		Conda:  "osx-arm64",
		Wheels: []string{"macosx_13_0_arm64"},
		Runner: "macos-15",
	},
	{
		Name:   "osx-x64",
		Arch:   amd64,
		Levels: x86Levels,
		Zig:    "x86_64-macos." + MacOS,
		Conda:  "osx-64",
		Wheels: []string{"macosx_13_0_x86_64"},
		Runner: "macos-15-intel",
	},
	{Name: "android-arm64", Arch: arm64, Levels: androidLevels},
	{Name: "linux-riscv64", Arch: riscv64, Levels: riscvLevels, Zig: "riscv64-linux-gnu." + Glibc, Optional: true},
}

func manylinux(arch Arch) []string {
	return []string{"manylinux_2_28_" + arch.GNU, "manylinux_2_27_" + arch.GNU, "manylinux2014_" + arch.GNU}
}

// Interpreter returns the system's loader for the programs of a Linux platform.
func (p Platform) Interpreter() string {
	if strings.Contains(p.Name, "-musl-") {
		return "/lib/ld-musl-" + p.Arch.GNU + ".so.1"
	}
	return p.Arch.GlibcLoader
}

// Of returns a platform's row. That of an unknown platform is empty.
func Of[S ~string](name S) Platform {
	return find(func(p Platform) bool { return p.Name == string(name) })
}

// ArchOf returns the architecture that has the name in any of its spellings. That of an unknown name is empty.
func ArchOf(name string) Arch {
	return find(func(p Platform) bool { return name == p.Arch.Go || name == p.Arch.RID || name == p.Arch.GNU }).Arch
}

func find(matches func(Platform) bool) Platform {
	if i := slices.IndexFunc(All, matches); i >= 0 {
		return All[i]
	}
	return Platform{}
}
