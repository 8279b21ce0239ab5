package toolchains

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// Runtime is a library that comes with a compiler, is in no platform's baseline, and may be redistributed.
type Runtime struct {
	File string
	// Name is the package that it belongs to.
	Name string

	license, home string
	// texts are globs for its licence, under a locked prefix or under the root.
	texts []string
}

var runtimes = []struct {
	files *regexp.Regexp
	Runtime
}{
	{
		regexp.MustCompile(`^libgomp(\.so\.1|-1\.dll)$`),
		Runtime{
			Name:    "libgomp",
			license: "GPL-3.0-or-later WITH GCC-exception-3.1",
			home:    "https://gcc.gnu.org/",
			texts: []string{
				"share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION",
				"usr/share/doc/libgomp1/copyright",
				"usr/share/licenses/libgcc/COPYING*",
			},
		},
	},
	{regexp.MustCompile(`^libomp\.(so(\.5)?|dylib)$`), Runtime{
		Name: "llvm-openmp", license: "Apache-2.0 WITH LLVM-exception", home: "https://openmp.llvm.org/",
		texts: []string{"usr/share/doc/libomp5*/copyright", "usr/share/licenses/libomp/*"},
	}},
	{regexp.MustCompile(`^libc\+\+_shared\.so$`), Runtime{
		Name: "llvm-libcxx", license: "Apache-2.0 WITH LLVM-exception", home: "https://libcxx.llvm.org/",
	}},
	{
		regexp.MustCompile(`^(vcruntime|msvcp|vcomp|concrt)140\w*\.dll$`),
		Runtime{
			Name:    "vc-runtime",
			license: "LicenseRef-Microsoft-Visual-Studio",
			home:    "https://visualstudio.microsoft.com/license-terms/",
		},
	},
}

// RuntimeOf tells whether an imported name is a compiler's runtime library.
func RuntimeOf(imported string) (Runtime, bool) {
	name := strings.ToLower(imported[strings.LastIndexByte(imported, '/')+1:])
	for _, known := range runtimes {
		if known.files.MatchString(name) {
			known.File = name
			return known.Runtime, true
		}
	}
	return Runtime{}, false
}

// RuntimeComponent names the runtime for the index, at its own package's version or else the compiler's.
func (c *Compiler) RuntimeComponent(runtime Runtime) bundles.Component {
	component := bundles.Component{Name: runtime.Name, Version: c.Components[0].Version, License: runtime.license}
	// The compiler's is the last of its sets.
	for _, set := range slices.Concat(c.Sets[max(0, len(c.Sets)-1):], c.ExtraSets) {
		if i := slices.IndexFunc(set.Conda, func(p Package) bool { return p.Name == runtime.Name }); i >= 0 {
			component.Version = set.Conda[i].Version
		}
	}
	return component
}

// LicenseText states the runtime's terms and origin, followed by whatever text of them came with the compiler.
func (c *Compiler) LicenseText(runtime Runtime) []byte {
	text := fmt.Appendf(nil, "%s is shipped unmodified.\nLicence: %s\nFull terms and origin: %s\n",
		runtime.Name, runtime.license, runtime.home)
	root := string(filepath.Separator)
	if c.Locked() {
		root = c.Sets[len(c.Sets)-1].Prefix()
	}
	paths := filesIn(root, runtime.texts)
	for _, set := range c.ExtraSets {
		if slices.ContainsFunc(set.Conda, func(p Package) bool { return p.Name == runtime.Name }) {
			paths = append(paths, set.LicenseFiles()...)
		}
	}
	for _, path := range paths {
		if terms, err := os.ReadFile(path); err == nil {
			text = append(append(text, '\n'), terms...)
		}
	}
	return text
}
