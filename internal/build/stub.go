package build

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// A stub lets a module link to a driver's library for any platform, with nothing of that platform but headers.

func (j *job) stubPath() string { return filepath.Join(j.dir, "link", j.module.Stub.File) }

func (j *job) stubSourcePath() string { return filepath.Join(j.dir, "link", "stub.c") }

func (j *job) stubLinkPath() string {
	if j.platform.OS() == "windows" {
		return filepath.Join(j.dir, "link", linkName(j.compiler, "stub"))
	}
	return j.stubPath()
}

func (j *job) stubCommand() []string {
	flags := []string{"-shared", "-fPIC", "-o", j.stubPath(), "-Wl,-soname," + j.module.Stub.File}
	switch {
	case j.compiler.ABI == toolchains.ABIMSVC:
		flags = []string{"/nologo", "/LD", "/Fe:" + j.stubPath(), "/link", "/IMPLIB:" + j.stubLinkPath()}
	case j.platform.OS() == "windows":
		flags = []string{"-shared", "-o", j.stubPath(), "-Xlinker", "--out-implib", "-Xlinker", j.stubLinkPath()}
	}
	return slices.Concat(j.compiler.CC, []string{j.stubSourcePath()}, flags)
}

func (j *job) stubSource() ([]byte, error) {
	stub := j.module.Stub
	pattern, err := regexp.Compile(stub.Pattern)
	if err != nil {
		return nil, err
	}
	header, err := os.ReadFile(stub.Header)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, match := range pattern.FindAllSubmatch(header, -1) {
		names = append(names, string(match[1]))
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s declares no function of %s", stub.Header, stub.File)
	}
	slices.Sort(names)
	export := ""
	if j.platform.OS() == "windows" {
		export = "__declspec(dllexport) "
	}
	var source strings.Builder
	for _, name := range slices.Compact(names) {
		fmt.Fprintf(&source, "%svoid %s(void) {}\n", export, name)
	}
	return []byte(source.String()), nil
}
