package notices

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// embedded is code that a locked package puts into the binaries that are built with it.
type embedded struct {
	// packages are globs. An empty name, licence or text stands for the package's own.
	packages, name, license, text string
	// on, if set, tells the platforms on which the code is linked in.
	on func(matrix.Platform) bool
}

const (
	gccLicense  = "GPL-3.0-or-later WITH GCC-exception-3.1"
	llvmLicense = "Apache-2.0 WITH LLVM-exception"
	zig         = "zig_impl_* ziglang"
)

func onWindows(platform matrix.Platform) bool { return platform.OS() == "windows" }

var ofCompilers = []embedded{
	{packages: "libgcc-devel_*", name: "libgcc", license: gccLicense},
	{packages: "libstdcxx-devel_*", name: "libstdc++", license: gccLicense},
	{packages: "gcc_impl_*", name: "libgomp", license: gccLicense, on: onWindows},
	{packages: "mingw-w64-*-crt-git", name: "mingw-w64-runtime"},
	{packages: "mingw-w64-*-winpthreads-git", name: "winpthreads"},
	{packages: "zig_impl_*", name: "zig-compiler-rt"},
	{packages: "ziglang", name: "zig-compiler-rt", license: "MIT", text: "ziglang/LICENSE"},
	{packages: zig, name: "llvm-libcxx", license: llvmLicense, text: "lib/zig/libcxx/LICENSE.TXT"},
	{packages: zig, name: "llvm-libcxxabi", license: llvmLicense, text: "lib/zig/libcxxabi/LICENSE.TXT"},
	{packages: zig, name: "llvm-libunwind", license: llvmLicense, text: "lib/zig/libunwind/LICENSE.TXT"},
	{packages: zig, name: "mingw-w64-runtime", license: "ZPL-2.1", text: "lib/zig/libc/mingw/COPYING", on: onWindows},
	{packages: zig, name: "musl", license: "MIT", text: "lib/zig/libc/musl/COPYRIGHT", on: matrix.Platform.Musl},
}

// ofSDKs are the libraries that consist of headers, by the names that package makers give them.
var ofSDKs = []embedded{
	{packages: "*-headers *-include *-cccl *-cccl_*"},
	// HIP's inline functions and its device libraries are in every kernel.
	{packages: "libamdhip64-dev", name: "hip-headers", license: "MIT"},
	{packages: "rocm-device-libs-*", name: "rocm-device-libs", license: "NCSA"},
}

// AddCompiler adds the runtimes that the compiler links statically. Its sets must be installed.
func (s *Set) AddCompiler(compiler *toolchains.Compiler) error {
	if !compiler.Locked() && strings.Contains(compiler.LinkFlags, "-static") {
		s.addComponent(bundles.Component{Name: "libstdc++", License: gccLicense})
	}
	return s.addPackages(ofCompilers, compiler.Sets, compiler.Platform)
}

// AddSDK adds the SDK's libraries of headers. Its sets must be installed.
func (s *Set) AddSDK(sdk *toolchains.SDK, platform matrix.Platform) error {
	return s.addPackages(ofSDKs, sdk.Sets, platform)
}

// AddHeaders adds a library that is only compiled in. A locked one must be installed.
// Of the machine's own copy, the notice is taken from the header that it was found by.
func (s *Set) AddHeaders(name string, sdk toolchains.SDK) error {
	if len(sdk.Found) == 0 {
		return s.addPackages([]embedded{{packages: "*"}}, sdk.Sets, "")
	}
	header, err := os.ReadFile(sdk.Found[0])
	if err != nil {
		return err
	}
	name = strings.ToLower(name)
	for _, notice := range licenses.InSource(header) {
		s.Texts[path.Join(name, "LICENSE")] = []byte(notice.Text + "\n")
		s.addComponent(bundles.Component{Name: name, License: notice.License})
	}
	return nil
}

func (s *Set) addPackages(table []embedded, sets []toolchains.Set, platform matrix.Platform) error {
	for _, set := range sets {
		for _, p := range set.Packages() {
			for _, code := range table {
				if !base.ParseGlobs(code.packages).Match(p.Name) || code.on != nil && !code.on(platform) {
					continue
				}
				if err := s.addPackage(code, set, p); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *Set) addPackage(code embedded, set toolchains.Set, p toolchains.Package) error {
	record, err := set.Record(p)
	if err != nil {
		return err
	}
	name := cmp.Or(code.name, p.Name)
	s.addComponent(bundles.Component{
		Name: name, Version: p.Version, License: cmp.Or(code.license, record.License),
		PURL: set.PURL(p),
	})
	if code.text != "" {
		file := code.text
		if len(set.Wheels) > 0 {
			file = strings.Replace(file, "lib/zig/", "ziglang/lib/", 1)
		}
		return s.addFile(path.Join(name, path.Base(file)), filepath.Join(set.Prefix(), file))
	}
	for _, text := range record.Licenses {
		if err := s.addFile(path.Join(name, path.Base(text)), filepath.Join(record.Pristine, text)); err != nil {
			return err
		}
	}
	return nil
}
