package toolchains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// minimumCMake is the first release with cmake_language(DEFER), on which the builder's hook rests.
const minimumCMake = "3.19"

// System finds this machine's own tools for a platform. host is the machine's own platform.
// Where it has several releases of MSVC, the limits choose among them.
// If only CMake or Ninja is missing, the compiler comes back with the error.
func System(ctx context.Context, platform, host matrix.Platform, limits ...MSVCLimit) (*Compiler, error) {
	c := &Compiler{
		Platform: platform,
		CFlags:   strings.TrimSpace(os.Getenv("CPPFLAGS") + " " + os.Getenv("CFLAGS")),
		CXXFlags: strings.TrimSpace(os.Getenv("CPPFLAGS") + " " + os.Getenv("CXXFLAGS")),
		Options:  map[string]string{},
		Env:      map[string]string{},
	}
	var err error
	switch {
	case platform.OS() == "android":
		err = c.useNDK()
	case platform.OS() == "windows" && host.OS() == "windows":
		err = c.useMSVC(ctx, host, limits)
	case platform.OS() == "darwin" && host.OS() == "darwin":
		err = c.useXcode(ctx)
	case platform != host:
		err = fmt.Errorf("this machine's own compiler builds for %s only; the locked toolchain can build for others", host)
	default:
		// Whoever lacks the compiler often lacks the rest, and should hear of all at once.
		if err = c.useUnixCompiler(ctx); err != nil {
			err = listMissing(err, new(Compiler).findCMake(ctx))
		}
	}
	if err != nil {
		return nil, err
	}
	c.LinkFlags = strings.TrimSpace(c.LinkFlags + " " + os.Getenv("LDFLAGS"))
	for _, name := range []string{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "CMAKE_PREFIX_PATH"} {
		c.Identity += name + "=" + os.Getenv(name) + "\n"
	}
	// CMake and the compilers take flags from these too.
	for name := range strings.FieldsSeq(`ASMFLAGS CUDAFLAGS HIPFLAGS OBJCFLAGS NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS CL _CL_ LINK _LINK_
		CCC_OVERRIDE_OPTIONS COMPILER_PATH GCC_EXEC_PREFIX CMAKE_TOOLCHAIN_FILE SDKROOT SOURCE_DATE_EPOCH LD_RUN_PATH
		OBJC_INCLUDE_PATH CMAKE_INCLUDE_PATH CMAKE_LIBRARY_PATH PKG_CONFIG_PATH PKG_CONFIG_LIBDIR CUDAHOSTCXX NVCC_CCBIN`) {
		if value := os.Getenv(name); value != "" {
			c.Identity += name + "=" + value + "\n"
		}
	}
	return c, listMissing(c.findCMake(ctx))
}

// listMissing joins errors on one line, and ends it with this system's command for the tools.
func listMissing(errs ...error) error {
	if err := errors.Join(errs...); err != nil {
		return errors.New(
			strings.ReplaceAll(err.Error(), "\n", ", and ") + installHint(func(m packageManager) string { return m.tools }),
		)
	}
	return nil
}

func (c *Compiler) findCMake(ctx context.Context) error {
	// Neither tool is recorded unless both will do.
	found := &Compiler{searchPath: c.searchPath}
	cmake, banner, err := found.findTool(ctx, "cmake", "install CMake")
	if version := versionNumber.FindString(banner); err == nil && base.CompareVersions(version, minimumCMake) < 0 {
		err = fmt.Errorf("%s is CMake %s; install %s or later", cmake[0], version, minimumCMake)
	}
	ninja, _, ninjaErr := found.findTool(ctx, "ninja", "install Ninja")
	if err := errors.Join(err, ninjaErr); err != nil {
		return err
	}
	c.CMake = cmake[0]
	c.Ninja = ninja[0]
	c.Identity += found.Identity
	c.Components = append(c.Components, found.Components...)
	return nil
}

func (c *Compiler) findCompilers(ctx context.Context, remedy string) (err error) {
	cc := cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc")
	if c.CC, _, err = c.findTool(ctx, cc, remedy); err != nil {
		return err
	}
	c.CXX, c.banner, err = c.findTool(ctx, cmp.Or(strings.TrimSpace(os.Getenv("CXX")), cxxBeside(cc)), remedy)
	return err
}

func (c *Compiler) useUnixCompiler(ctx context.Context) error {
	if err := c.findCompilers(ctx, "install gcc and g++, or set CC and CXX"); err != nil {
		return err
	}
	c.Identity += c.helperHashes(ctx)
	c.ABI = ABIGNU
	c.LinkFlags = elfLinkFlags
	c.Objcopy, _ = exec.LookPath("objcopy")
	if c.Objcopy == "" {
		c.LinkFlags += " -s"
	}
	// Without the archive, the host's libstdc++ becomes a stated requirement of the bundle.
	if c.FindLibrary(ctx, "libstdc++.a") != "" {
		c.LinkFlags += " " + privateLibstdcxx
	}
	return nil
}

// helperHashes identifies the programs that the compiler's driver starts. Its version says nothing of them.
func (c *Compiler) helperHashes(ctx context.Context) string {
	helpers := []string{"cc1", "cc1plus", "as", "ld"}
	hashes := make([]string, len(helpers))
	var group sync.WaitGroup
	for i, helper := range helpers {
		group.Go(func() {
			cmd := proc.Command(ctx, c.CXX[0], slices.Concat(c.CXX[1:], []string{"-print-prog-name=" + helper})...)
			name, _ := proc.Output(ctx, cmd)
			// clang has no cc1 of its own.
			if path, err := exec.LookPath(strings.TrimSpace(string(name))); err == nil {
				hashes[i], _, _ = fsutil.HashFile(path)
			}
		})
	}
	group.Wait()
	return strings.Join(hashes, " ") + "\n"
}

var cCompilerName = regexp.MustCompile(`(gcc|clang|icx)(-[\d.]+)?$`)

// cxxBeside returns the C++ compiler that belongs to a C compiler: g++-12 for gcc-12.
func cxxBeside(cc string) string {
	match := cCompilerName.FindStringSubmatch(cc)
	if match == nil {
		return "c++"
	}
	return strings.TrimSuffix(cc,
		match[0]) + map[string]string{"gcc": "g++", "clang": "clang++", "icx": "icpx"}[match[1]] + match[2]
}

var versionNumber = regexp.MustCompile(`\b\d+\.\d+(\.\d+)?\b`)

// findTool resolves a command such as "ccache gcc", and adds its version to the compiler's identity and components.
func (c *Compiler) findTool(ctx context.Context, command, remedy string) (words []string, banner string, err error) {
	words = []string{command}
	if !fsutil.Exists(command) {
		words = strings.Fields(command)
	}
	path, err := exec.LookPath(words[0])
	// Visual Studio brings a CMake and a Ninja of its own.
	for i := 0; err != nil && i < len(c.searchPath); i++ {
		path, err = exec.LookPath(filepath.Join(c.searchPath[i], words[0]))
	}
	if err != nil {
		return nil, "", fmt.Errorf("%s was not found; %s", words[0], remedy)
	}
	if words[0], err = filepath.Abs(path); err != nil {
		return nil, "", err
	}
	output, err := proc.Output(ctx, proc.Command(ctx, words[0], append(words[1:len(words):len(words)], "--version")...))
	if err != nil {
		return nil, "", fmt.Errorf("%s does not run; %s: %w", command, remedy, err)
	}
	banner, _, _ = strings.Cut(string(output), "\n")
	c.Identity += banner + "\n"
	c.Components = append(c.Components,
		bundles.Component{Name: filepath.Base(words[len(words)-1]), Version: versionNumber.FindString(banner)})
	return words, banner, nil
}
