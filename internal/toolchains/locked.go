package toolchains

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Compiler returns the locked tools for a platform. It installs nothing.
func (l *Lock) Compiler(cache string, platform matrix.Platform) (*Compiler, error) {
	name := "gcc-" + string(platform)
	row := platforms.Of(platform)
	if system := l.Machine.OS(); system != "linux" && system == platform.OS() {
		// Metal, CUDA, HIP and SYCL need the system's own compiler there, and one platform has one ABI.
		return nil, errors.New("the system's own compiler is the one to use on " + system)
	}
	if row.Zig != "" {
		name = "zig"
	} else if row.GCC == "" {
		return nil, errors.New("no locked compiler builds for " + string(platform))
	}
	cmake, err := l.Set(cache, "cmake")
	if err != nil {
		return nil, err
	}
	tools, err := l.Set(cache, name)
	if err != nil {
		return nil, err
	}
	bin := filepath.Join(tools.Prefix(), "bin")
	c := &Compiler{
		Platform:   platform,
		Sets:       []Set{cmake, tools},
		Components: append(tools.Components(), cmake.Components()...),
		CMake:      cmake.Program("cmake"),
		Ninja:      cmake.Program("ninja"),

		LockedSDKsOnly: tools.Name != name,
		// What the build machine happens to have installed must never be found.
		Options: map[string]string{
			"CMAKE_IGNORE_PREFIX_PATH":        "/;/usr;/usr/local;/opt",
			"CMAKE_FIND_USE_PACKAGE_REGISTRY": "OFF",
		},
		Env: map[string]string{
			"PATH": strings.Join([]string{bin, filepath.Dir(cmake.Program("ninja")), "/usr/bin", "/bin"},
				string(os.PathListSeparator)),
		},
	}
	if name == "zig" || platform.OS() != l.Machine.OS() || platform.Arch() != l.Machine.Arch() {
		maps.Copy(c.Options, crossOptions(platform))
	}
	if name == "zig" {
		c.useZig(tools.Program("zig"), filepath.Join(cache, "work", "zig"))
	} else {
		c.useGCC(filepath.Join(bin, row.GCC))
	}
	if platform.OS() == "darwin" {
		return c, l.AddOpenMP(cache, c)
	}
	return c, nil
}

func (c *Compiler) useGCC(prefix string) {
	c.ABI = ABIGNU
	c.CC = []string{prefix + "-gcc"}
	c.CXX = []string{prefix + "-g++"}
	c.Objcopy = prefix + "-objcopy"
	// CMake would read these from the compiler's output. It finds none if a path there has a space, and on Windows
	// it picks import libraries over the static ones.
	maps.Copy(c.Options, map[string]string{
		"OpenMP_C_FLAGS": "-fopenmp", "OpenMP_C_LIB_NAMES": "gomp;pthread",
		"OpenMP_CXX_FLAGS": "-fopenmp", "OpenMP_CXX_LIB_NAMES": "gomp;pthread",
		"OpenMP_gomp_LIBRARY": "-lgomp", "OpenMP_pthread_LIBRARY": "-lpthread",
	})
	if c.Platform.OS() == "windows" {
		// gcc cannot align the Windows stack for AVX spills (GCC bug 54412), so aligned moves must not be emitted.
		c.CFlags = "-Wa,-muse-unaligned-vector-move -D_WIN32_WINNT=0x0A00"
		c.CXXFlags = c.CFlags
		// Windows unwinds through the system, so each DLL can hold its own runtime and the bundle ships none.
		c.LinkFlags = buildID + " -static -Wl,--no-insert-timestamp,--exclude-libs,ALL,--disable-auto-image-base"
		return
	}
	c.LinkFlags = elfLinkFlags + " " + privateLibstdcxx
	// Helper programs that a build compiles and runs must not need a newer libstdc++ than this machine has.
	c.Env["LDFLAGS"] = "-static-libstdc++"
}
