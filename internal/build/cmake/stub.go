package cmake

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// stub lets a module link to a driver's library for any platform, with nothing of that platform but headers.
type stub struct {
	recipes.Stub
	compiler *toolchains.Compiler
	dir      string
}

func (s *stub) forWindows() bool    { return s.compiler.Platform.OS() == "windows" }
func (s *stub) libraryPath() string { return filepath.Join(s.dir, s.File) }
func (s *stub) sourcePath() string  { return filepath.Join(s.dir, "stub.c") }

func (s *stub) linkPath() string {
	if s.forWindows() {
		return filepath.Join(s.dir, LinkName(s.compiler, "stub"))
	}
	return s.libraryPath()
}

func (s *stub) command() []string {
	flags := []string{"-shared", "-fPIC", "-o", s.libraryPath(), "-Wl,-soname," + s.File}
	switch {
	case s.compiler.ABI == toolchains.ABIMSVC:
		flags = []string{"/nologo", "/LD", "/Fe:" + s.libraryPath(), "/link", "/IMPLIB:" + s.linkPath()}
		if s.compiler.Platform == matrix.WinArm64 {
			flags = slices.Insert(flags, 0, toolchains.MSVCArmTarget)
		}
	case s.forWindows():
		flags = []string{"-shared", "-o", s.libraryPath(), "-Xlinker", "--out-implib", "-Xlinker", s.linkPath()}
	}
	return slices.Concat(s.compiler.CC, []string{s.sourcePath()}, flags)
}

func (s *stub) source() ([]byte, error) {
	pattern, err := regexp.Compile(s.Pattern)
	if err != nil {
		return nil, err
	}
	header, err := os.ReadFile(s.Header)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, match := range pattern.FindAllSubmatch(header, -1) {
		names = append(names, string(match[1]))
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s declares no function of %s", s.Header, s.File)
	}
	slices.Sort(names)
	export := ""
	if s.forWindows() {
		export = "__declspec(dllexport) "
	}
	var text strings.Builder
	for _, name := range slices.Compact(names) {
		fmt.Fprintf(&text, "%svoid %s(void) {}\n", export, name)
	}
	return []byte(text.String()), nil
}
