package importer

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/isa"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// libraries reads a list such as "llama.dll:ggml.dll,sycl8.dll+ggml_init", of names with their imports and exports.
func libraries(list string) []library {
	var all []library
	for spec := range strings.FieldsSeq(list) {
		fields := strings.Split(spec, "+")
		name, imports, _ := strings.Cut(fields[0], ":")
		file := &binfile.File{Format: binfile.PE}
		for imported := range strings.FieldsFuncSeq(imports, func(r rune) bool { return r == ',' }) {
			file.Imports = append(file.Imports, binfile.Import{Name: imported})
		}
		for _, exported := range fields[1:] {
			file.Exports = append(file.Exports, binfile.Symbol{Name: exported})
		}
		all = append(all, library{Stem: stemOf(name), Path: name, File: file})
	}
	return all
}

func describe(b *folder) string {
	var module []library
	if b.Module != nil {
		module = []library{*b.Module}
	}
	var words []string
	for _, group := range []struct {
		name string
		list []library
	}{{"core", b.Core}, {"cpu", b.CPU}, {"module", module}, {"whole", b.Whole}, {"project", b.Project}, {"others", b.Others}} {
		var stems []string
		for _, l := range group.list {
			stems = append(stems, l.Stem)
		}
		if stems != nil {
			words = append(words, group.name+"="+strings.Join(stems, ","))
		}
	}
	return strings.Join(words, " ")
}

func TestClassify(t *testing.T) {
	const modular = "ggml.dll:ggml-base.dll ggml-base.dll+ggml_init ggml-cpu-x64.dll:ggml-base.dll "
	for name, test := range map[string]struct {
		backend    matrix.Backend
		list, want string
	}{
		"modular, with a project and another backend": {
			matrix.Vulkan,
			modular + "mtmd.dll:llama.dll ggml-vulkan.dll:ggml-base.dll llama.dll:ggml.dll ggml-rpc.dll:ggml-base.dll zip.dll",
			"core=ggml-base,ggml cpu=ggml-cpu-x64 module=ggml-vulkan project=llama,mtmd others=ggml-rpc,zip",
		},
		"a project that imports a module": {
			matrix.CPU, modular + "llava.dll:ggml.dll,ggml-cpu-x64.dll", "core=ggml-base,ggml cpu=ggml-cpu-x64 others=llava",
		},
		"a private prefix": {
			matrix.CPU, "acme-ggml.dll:acme-ggml-base.dll acme-ggml-base.dll ggml-cpu.dll",
			"core=acme-ggml-base,acme-ggml cpu=ggml-cpu",
		},
		"a module of any name": {matrix.OpenCL, "gpu.dll:ggml-base.dll", "module=gpu"},
		"linked, beside a second ggml": {
			matrix.SYCL,
			"ggml.dll:ggml-cpu.dll,ggml-sycl.dll ggml-base.dll ggml-cpu.dll ggml-sycl.dll:sycl8.dll llama.dll:ggml.dll " +
				"ollama-ggml-base.dll+ggml_init ollama_llama.dll:ollama-ggml-base.dll",
			"whole=ggml-base,ggml,ggml-cpu,ggml-sycl project=llama others=ollama-ggml-base,ollama_llama",
		},
		"ggml inside llama": {
			matrix.SYCL, "llama.dll:sycl7.dll+ggml_init llava.dll:llama.dll", "whole=llama project=llava",
		},
		"one ggml library": {matrix.CPU, "ggml.dll+ggml_init llama.dll:ggml.dll", "whole=ggml project=llama"},
		"one build for each backend": {
			matrix.Vulkan, "app_cpu.dll+ggml_init app_cuda.dll:cublas64_12.dll+ggml_init app_vk.dll:vulkan-1.dll+ggml_init",
			"whole=app_vk others=app_cpu,app_cuda",
		},
		"not the backend asked for": {matrix.Vulkan, "llama.dll:sycl7.dll+ggml_init", "others=llama"},
	} {
		if got := describe(classify(libraries(test.list), test.backend)); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

func TestCheckNamesWhatDoesNotFit(t *testing.T) {
	const linked = "ggml.dll:ggml-cuda.dll ggml-base.dll ggml-cuda.dll:cudart64_13.dll"
	for want, test := range map[string]struct {
		backend matrix.Backend
		list    string
	}{
		"not the rest of the core":   {matrix.CPU, "ggml-base.dll ggml-cpu.dll"},
		"linked to the cuda backend": {matrix.CPU, linked},
		"is built with CUDA 13":      {matrix.CUDA12, linked},
	} {
		testkit.WantError(t, classify(libraries(test.list), test.backend).check(input{}, test.backend), want)
	}
}

func TestStems(t *testing.T) {
	for name, want := range map[string]string{
		"libggml-base.so.0.9.4": "ggml-base", "GGML.DLL": "ggml", "libggml.v0.9.0.so": "ggml",
		"@rpath/libllama.0.dylib": "llama", "libggml-cpu-armv8.2_1.so": "ggml-cpu-armv8.2_1", "libllama.b6123.so": "llama",
	} {
		if got := stemOf(name); got != want {
			t.Errorf("%s has the stem %s, want %s", name, got, want)
		}
	}
}

func TestBundleNames(t *testing.T) {
	for text, want := range map[string]string{
		" Linux-amd64/cuda-13/": "linux-x64/cuda13", "win-arm64/opencl+Adreno": "win-arm64/opencl+adreno",
		"linux-x64": "", "linux-x64/cpu/haswell": "", "linux-x64/cpu+linked": "", "linux-x64/cpu+a b": "",
	} {
		bundle, err := parseBundleName(text)
		if (err != nil) != (want == "") || err == nil && bundle.String() != want {
			t.Errorf("%q gives %s, %v", text, bundle, err)
		}
	}
}

func TestTheCompilerFamilyIsReadFromImports(t *testing.T) {
	for _, test := range []struct {
		platform   matrix.Platform
		list, want string
	}{
		{matrix.WinX64, "ggml.dll:VCRUNTIME140.dll", "msvc"},
		{matrix.LinuxX64, "libggml.so:libstdc++.so.6", "gnu"},
		{matrix.OSXArm64, "libggml.dylib:/System/Library/Frameworks/Metal.framework/Metal", "apple"},
	} {
		if got := (&folder{Whole: libraries(test.list)}).Compiler(test.platform); got != test.want {
			t.Errorf("%s is of %s, want %s", test.list, got, test.want)
		}
	}
}

func TestTheLowestLevelRunsAllTheCode(t *testing.T) {
	with := func(guarded []string, features ...string) library {
		code := &inventory.Code{Usage: isa.Usage{}, Guarded: guarded}
		for _, feature := range features {
			code.Usage[feature] = isa.Use{Count: 1}
		}
		return library{Code: code}
	}
	for want, list := range map[string][]library{
		"x64":         {{}, with([]string{"lzcnt"}, "lzcnt")},
		"sandybridge": {with(nil, "avx"), with(nil, "ssse3")},
		"haswell":     {with(nil, "f16c"), with(nil, "avx2", "lzcnt")},
	} {
		if level, err := lowestLevel(matrix.WinX64, list...); err != nil || level.Name != want {
			t.Errorf("got %s, %v, want %s", level.Name, err, want)
		}
	}
}

func TestTheReleaseOfARuntimeIsToldByTheBuildsImports(t *testing.T) {
	build := &folder{Whole: libraries("llama.dll:sycl7.dll,dnnl.dll,cublas64_12.dll")}
	names := withReleaseNames(build, matrix.WinX64, []string{"dnnl.dll"})
	if !slices.Contains(names, "sycl7.dll") || slices.Contains(names, "cublas64_12.dll") {
		t.Error(names)
	}
}

func TestAPackagesNameVersionAndLicences(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"pkg:pypi/demo@2.7.0b1 2.7.0-b.1 Apache-2.0 LICENSE.txt ggml/LICENSE": {
			"demo-2.7.0b1.dist-info/METADATA":              "Name: demo\r\nVersion: 2.7.0b1\r\nLicense: Apache License, Version 2.0\r\n",
			"demo-2.7.0b1.dist-info/RECORD":                "pkg/lib/ggml.dll,sha256=x,1\n",
			"demo-2.7.0b1.dist-info/LICENSE.txt":           "terms",
			"demo-2.7.0b1.dist-info/licenses/ggml/LICENSE": "terms",
			"another-1.dist-info/METADATA":                 "Name: another\n",
			"another-1.dist-info/RECORD":                   "another.py,sha256=x,1\n",
		},
		"pkg:npm/demo@1.2.3 1.2.3 MIT LICENSE": {
			"package.json": `{"name": "demo", "version": "1.2.3", "license": "MIT"}`, "pkg/LICENSE": "terms",
		},
		"pkg:conda/demo@4 4 MIT terms": {
			"info/index.json": `{"name": "demo", "version": "4", "license": "MIT"}`, "info/licenses/terms": "terms",
		},
		"pkg:nuget/Demo@0.1.0 0.1.0 MIT": {
			"Demo.nuspec": `<package><metadata><id>Demo</id><version>0.1.0</version><license>MIT</license></metadata></package>`,
		},
		"   copyright": {"usr/share/doc/libdemo/copyright": "terms"},
	} {
		root := testkit.Write(t, t.TempDir(), files)
		in := input{root: root, dir: root}
		library := filepath.Join(root, "pkg", "lib", "ggml.dll")
		from := originOf(in, library)
		words := []string{from.PURL, from.releaseVersion(), from.License}
		for _, file := range licenseFiles(in, from, library, "ggml") {
			words = append(words, strings.TrimPrefix(file.Path, "licenses/ggml/"))
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFolderIsNamedByTheEndOfItsPath(t *testing.T) {
	root := testkit.Write(
		t,
		t.TempDir(),
		map[string]string{"a/libs/one/x.dll": "", "a/libs/two/x.dll": "", "b/two/x.dll": ""},
	)
	in := input{root: root}
	for wanted, want := range map[string]string{"one": "a/libs/one", `libs\two\`: "a/libs/two", "b": "b", "two": "", "..": ""} {
		dir, err := in.subfolder(wanted)
		if (err != nil) != (want == "") || err == nil && in.relative(dir) != want {
			t.Errorf("%s gives %s, %v", wanted, dir, err)
		}
	}
}
