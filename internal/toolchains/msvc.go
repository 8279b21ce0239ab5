package toolchains

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// MSVCArmTarget makes clang-cl compile for Arm on any machine.
const MSVCArmTarget = "--target=arm64-pc-windows-msvc"

var promptVariable = regexp.MustCompile(`(?i)^(VSINSTALLDIR|VCINSTALLDIR|VCTools\w+)=`)

// useMSVC finds Visual Studio, and takes the environment that its vcvarsall.bat sets up.
func (c *Compiler) useMSVC(ctx context.Context, host matrix.Platform, limits []MSVCLimit) error {
	component := "Microsoft.VisualStudio.Component.VC.Tools.x86.x64"
	name := "cl.exe"
	if c.Platform == matrix.WinArm64 {
		// ggml refuses cl for Arm unless it may tune for the build machine.
		component = "Microsoft.VisualStudio.Component.VC.Tools.ARM64"
		name = "clang-cl.exe"
	}
	chosen, err := findToolset(ctx, component, limits)
	if err != nil {
		return err
	}
	args := []string{c.Platform.Arch()}
	if host.Arch() != c.Platform.Arch() {
		args[0] = host.Arch() + "_" + args[0]
		// ggml picks its CPU code by the processor that CMake names, which is otherwise this machine's.
		maps.Copy(c.Options, crossOptions(c.Platform))
	}
	if !chosen.isDefault {
		args = append(args, "-vcvars_ver="+chosen.version)
	}
	// Running in the script's folder keeps its path out of cmd's quoting rules. /u makes `set` write UTF-16.
	cmd := proc.Command(
		ctx, "cmd", slices.Concat([]string{"/u", "/c", `.\vcvarsall.bat`}, args, []string{">nul", "&&", "set"})...,
	)
	cmd.Dir = scriptsOf(chosen.studio)
	// In another Visual Studio's developer prompt, these would lead the script back to that one.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), promptVariable.MatchString)
	output, err := proc.Output(ctx, cmd)
	if err != nil {
		return fmt.Errorf("vcvarsall.bat %s failed; repair Visual Studio: %w", strings.Join(args, " "), err)
	}
	return c.adoptMSVC(parseSet(output), name)
}

// parseSet reads what cmd's `set` writes, with the names in upper case.
func parseSet(utf16le []byte) map[string]string {
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(utf16le)
	variables := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if name, value, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "="); ok {
			variables[strings.ToUpper(name)] = value
		}
	}
	return variables
}

func (c *Compiler) adoptMSVC(variables map[string]string, compiler string) error {
	c.ABI = ABIMSVC
	c.toolset = variables["VCTOOLSVERSION"]
	c.searchPath = strings.Split(variables["PATH"], ";")
	i := slices.IndexFunc(c.searchPath, func(dir string) bool { return fsutil.Exists(filepath.Join(dir, compiler)) })
	if i < 0 {
		return fmt.Errorf("this Visual Studio has no %s; add it with the Visual Studio Installer", compiler)
	}
	c.CC = []string{filepath.Join(c.searchPath[i], compiler)}
	c.CXX = c.CC
	for _, name := range []string{"INCLUDE", "LIB", "LIBPATH"} {
		c.Env[name] = variables[name]
	}
	// Giving CMake any flags replaces its defaults for MSVC, so those are repeated.
	base := "/DWIN32 /D_WINDOWS /Brepro "
	if c.Platform == matrix.WinArm64 {
		base += MSVCArmTarget + " "
		// The OpenMP runtime for this compiler is in debug_nonredist, which may not be shipped.
		c.Options["GGML_OPENMP"] = "OFF"
	}
	c.CFlags = strings.TrimSpace(base + c.CFlags)
	c.CXXFlags = strings.TrimSpace(base + "/EHsc " + c.CXXFlags)
	c.LinkFlags = "/Brepro"
	c.Identity += c.toolset + " " + variables["WINDOWSSDKVERSION"] + "\n"
	c.Components = append(c.Components, bundles.Component{Name: "msvc", Version: c.toolset})
	redistributable := filepath.Join(EscapeGlob(variables["VCTOOLSREDISTDIR"]),
		strings.TrimPrefix(string(c.Platform), "win-"))
	for _, pattern := range []string{"Microsoft.VC*.CRT", "Microsoft.VC*.Open[Mm][Pp]"} {
		dirs, _ := filepath.Glob(filepath.Join(redistributable, pattern))
		c.RuntimeDirs = append(c.RuntimeDirs, dirs...)
	}
	return nil
}
