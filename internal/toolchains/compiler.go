package toolchains

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// The families of C++ ABI and runtime, as the index names them.
const (
	ABIGNU   = "gnu"
	ABILLVM  = "llvm"
	ABIApple = "apple"
	ABINDK   = "ndk"
	ABIMSVC  = "msvc"
)

// Compiler is all that builds plain C and C++ for one platform.
type Compiler struct {
	Platform matrix.Platform
	ABI      string
	// Sets must be installed before the compiler runs. The machine's own tools have none.
	Sets []Set
	// ExtraSets hold what the compiler lacks, such as OpenMP. Even the machine's own compiler may have some.
	ExtraSets []Set
	// LockedSDKsOnly is set where the lock covers the machine only in part.
	// The machine's own SDKs then need its own compiler.
	LockedSDKsOnly bool
	// Components name the tools, for the index.
	Components []bundles.Component
	// Identity changes whenever the machine's own tools do. Locked tools have theirs in their paths.
	Identity string

	CMake, Ninja string
	// Objcopy takes the symbols out of what was linked. Where there is none, LinkFlags drop them.
	Objcopy string
	// CC and CXX are a program and its leading arguments.
	CC, CXX []string
	// CFlags, CXXFlags and LinkFlags are in the shell's notation, as CMake takes them.
	CFlags, CXXFlags, LinkFlags string
	// Options are CMake variables.
	Options map[string]string
	// Env is the whole environment of a build, less what [Environ] passes through.
	Env map[string]string
	// Prelude is CMake code that runs before any target is declared.
	Prelude string
	// AdjustTarget is CMake code that adapts the target named by ${target} to this compiler.
	AdjustTarget string
	// RuntimeDirs hold the compiler's redistributable libraries, where the compiler cannot be asked for them.
	RuntimeDirs []string

	// searchPath replaces PATH. It holds the caller's own entries too, so it stays out of Env and of the cache key.
	searchPath []string
	// banner is how the machine's own C++ compiler introduces itself, and toolset is the release of MSVC.
	banner, toolset string
}

// Locked reports whether the tools come from the lock file.
func (c *Compiler) Locked() bool { return len(c.Sets) > 0 }

// passedThrough are the variables that a locked build takes from the caller. None can change what is compiled.
var passedThrough = []string{"HOME", "TMPDIR", "TEMP", "TMP", "USERPROFILE", "SystemRoot", "ComSpec", "PATHEXT"}

// launcherVariable matches the settings of ccache, sccache and distcc, which may hold the login to a cache.
var launcherVariable = regexp.MustCompile(`^(CCACHE|SCCACHE|DISTCC)_`)

// Environ returns the environment of a build with extra added. A build sees no secrets, and a locked build sees
// almost nothing of the caller's.
func (c *Compiler) Environ(extra map[string]string) []string {
	env := []string{}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		passes := slices.ContainsFunc(passedThrough, func(kept string) bool { return strings.EqualFold(kept, name) })
		switch {
		case passes || launcherVariable.MatchString(name):
			env = append(env, entry)
		case !c.Locked():
			env = append(env, proc.WithoutSecrets([]string{entry})...)
		}
	}
	if len(c.searchPath) > 0 {
		env = append(env, "PATH="+strings.Join(c.searchPath, string(os.PathListSeparator)))
	}
	for _, variables := range []map[string]string{c.Env, c.withOwnFolders(extra)} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			env = append(env, name+"="+variables[name])
		}
	}
	return env
}

// FindLibrary returns the compiler's own copy of a library, or "" if it has none.
func (c *Compiler) FindLibrary(ctx context.Context, name string) string {
	for _, dir := range c.RuntimeDirs {
		if path := filepath.Join(dir, name); fsutil.Exists(path) {
			return path
		}
	}
	if c.ABI == ABIMSVC {
		return ""
	}
	cmd := proc.Command(ctx, c.CXX[0], slices.Concat(c.CXX[1:], []string{"-print-file-name=" + name})...)
	cmd.Env = c.Environ(nil)
	output, _ := proc.Output(ctx, cmd)
	if path := strings.TrimSpace(string(output)); filepath.IsAbs(path) && fsutil.Exists(path) {
		return path
	}
	return ""
}

// crossOptions tells CMake of a platform other than the machine's own.
func crossOptions(platform matrix.Platform) map[string]string {
	system := map[string]string{"linux": "Linux", "windows": "Windows", "darwin": "Darwin"}[platform.OS()]
	return map[string]string{"CMAKE_SYSTEM_NAME": system, "CMAKE_SYSTEM_PROCESSOR": platforms.Of(platform).Arch.GNU}
}

const (
	// A private libstdc++ frees the bundle from the host's. libgcc stays shared: with a private unwinder,
	// an exception that leaves a module aborts the application despite its catch.
	privateLibstdcxx = "-static-libstdc++ -Wl,--exclude-libs,ALL"
	elfLinkFlags     = buildID + " -Wl,--enable-new-dtags"
	buildID          = "-Wl,--build-id=sha1"
)

// withOwnFolders keeps the compiler's PATH and LIB after the folders that an SDK puts in them.
func (c *Compiler) withOwnFolders(extra map[string]string) map[string]string {
	const separator = string(os.PathListSeparator)
	own := map[string]string{"PATH": cmp.Or(c.Env["PATH"], strings.Join(c.searchPath, separator)), "LIB": c.Env["LIB"]}
	joined := maps.Clone(extra)
	for name, folders := range own {
		if added := extra[name]; added != "" && added != folders && folders != "" {
			joined[name] = added + separator + folders
		}
	}
	return joined
}
