package loader_test

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// driverCases give the variables that set the stand-in drivers up, and the backends that a program must then get.
var driverCases = []struct{ variable, chosen, says string }{
	{"CUDA_STANDIN_VERSION=13000", "cuda13 cpu", "outranked"},
	{"CUDA_STANDIN_VERSION=12040", "cuda12 cpu", "driver-too-old"},
	{"CUDA_STANDIN_VERSION=11080", "vulkan cpu", "driver-too-old"},
	{"CUDA_STANDIN_FAULT=segfault", "vulkan cpu", "crashed"},
	{"LD_LIBRARY_PATH=", "cpu", "no-driver"},
}

// asItIs is a variable that changes nothing.
const asItIs = "UNUSED="

// packed writes the release as packages. A policy lets the stand-in modules pass the audit.
func (a app) packed(release, format string) string {
	out := a.t.TempDir()
	config := testkit.Write(
		a.t,
		a.t.TempDir(),
		map[string]string{"ggmlpack.yaml": "audit: {policy: policy.yaml}", "policy.yaml": `
accept: [{rule: glibc-floor, reason: stand-in}, {rule: gpu-target, reason: stand-in}, {rule: missing-license, reason: stand-in}]`},
	)
	testkit.Ggmlpack(
		a.t,
		"pack",
		release,
		"--format",
		format,
		"--out",
		out,
		"--config",
		filepath.Join(config, "ggmlpack.yaml"),
	).Want(a.t,
		0)
	return out
}

const csharpProgram = `
using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text.Json;

static class Program
{
    static int Main(string[] args)
    {
        try
        {
            if (args.Length > 0) Ggmlpack.Chooser.Open(args[0], (part, done, total) => Console.WriteLine("arriving " + (args.Length > 1 ? throw new TimeoutException() : part)));
        }
        catch (Ggmlpack.ChooserException error)
        {
            Console.WriteLine(error.Status + ": " + error.Message);
            return 1;
        }
        catch (TimeoutException)
        {
            return 3;
        }
        // A binding that knows nothing of the chooser starts like this.
        Console.WriteLine("first=" + Marshal.PtrToStringUTF8(ggml_backend_dev_name(ggml_backend_dev_get(UIntPtr.Zero))));
        var chosen = JsonDocument.Parse(Ggmlpack.Chooser.Plan).RootElement.GetProperty("chosen").EnumerateArray();
        Console.WriteLine("chosen=" + string.Join(" ", chosen.Select(name => name.GetString())) + ";" + Ggmlpack.Chooser.Plan);
        return Ggmlpack.Chooser.Devices[0] == ggml_backend_dev_get(UIntPtr.Zero) ? 0 : 2;
    }

    [DllImport("ggml")] static extern IntPtr ggml_backend_dev_get(UIntPtr index);
    [DllImport("ggml-base")] static extern IntPtr ggml_backend_dev_name(IntPtr device);
}
`

func TestACSharpProgramGetsTheChoiceFromPackages(t *testing.T) {
	testkit.Need(t, "dotnet")
	a := newApp(t, hopper, hopper)
	s := testkit.NewSolution(t, a.packed(a.release, "nuget"))
	run := func(folder, variable string, args ...string) testkit.Result {
		t.Helper()
		cmd := exec.CommandContext(
			t.Context(), s.Dotnet, append([]string{filepath.Join(s.Dir, folder, "App.dll")}, args...)...,
		)
		cmd.Env = append(os.Environ(), variable)
		return testkit.Exec(t, cmd)
	}
	s.Project("App", "Exe", csharpProgram, "Ggml.Backend.Cpu", "Ggml.Backend.Cuda13", "Ggml.Backend.Cuda12",
		"Ggml.Backend.Vulkan")
	s.Run(
		s.Dotnet,
		"publish",
		"App",
		"-r",
		"linux-x64",
		"-o",
		"all",
		"-p:LangVersion=7.3",
		"-p:GenerateDocumentationFile=true",
		"-warnaserror",
	).Want(t,
		0)
	for _, c := range driverCases {
		run("all", c.variable).Want(t, 0, "chosen="+c.chosen+";", c.says)
	}
	run("all", asItIs, `{"prefer": ["vulkan"]}`).Want(t, 0, "first=Vulkan0")
	run("all", "LD_LIBRARY_PATH=", `{"require_gpu": true}`).Want(t, 1, "Failed: ")
	if info, err := os.Stat(filepath.Join(s.Dir, "all", "ggmlpack-chooser")); err != nil || info.Mode()&0o555 != 0o555 {
		t.Errorf("not every user may run the companion: %v, %v", info, err)
	}

	s.Project("App", "Exe", csharpProgram, "Ggml.Backend.Cuda12")
	s.Run(s.Dotnet, "build", "App", "-o", "one", "-p:GgmlpackVendorRuntime=false").Want(t, 0, "0 Warning(s)")
	run(
		"one",
		"LD_LIBRARY_PATH="+a.path("drivers")+":"+a.path("cuda12"),
	).Want(t, 0, "chosen=cuda12 cpu;",
		"not-in-release")
	download := fmt.Sprintf(`{"from": %q, "prefer": ["vulkan"]}`, a.release)
	run("one", "GGMLPACK_CACHE="+t.TempDir(), download, "and cancel").Want(t, 3)
	run("one", asItIs, download).Want(t, 0, "arriving linux-x64/vulkan", "first=Vulkan0")
}

const pythonProgram = `
import ctypes, sys, ggml_libs
if len(sys.argv) > 1:
    eval("ggml_libs.load(" + sys.argv[1] + ")")
ggml = ctypes.CDLL(str(ggml_libs.library_folder() / "libggml.so"))
ggml.ggml_backend_dev_get.restype = ctypes.c_void_p
ggml.ggml_backend_dev_name.restype = ctypes.c_char_p
print("first=" + ggml.ggml_backend_dev_name(ctypes.c_void_p(ggml.ggml_backend_dev_get(0))).decode())
print("chosen=" + " ".join(ggml_libs.plan().chosen) + ";", ggml_libs.reasons(), open("/proc/self/maps").read())
`

func TestAPythonProgramGetsTheChoiceFromWheels(t *testing.T) {
	pip := testkit.Need(t, "pip3")
	a := newApp(t, hopper, hopper)
	dist := t.TempDir()
	site := filepath.Join(t.TempDir(), "site packages ü")
	must(t, os.CopyFS(dist, os.DirFS(a.release)))
	rel, err := release.Open(dist)
	must(t, err)
	runtime, _ := rel.Index.Part("linux-x64/cuda13/runtime")
	runtime.Components = []bundles.Component{
		{Name: "nvidia-cuda-runtime", Version: "13.0.96", PURL: "pkg:pypi/nvidia-cuda-runtime@13.0.96"},
	}
	_, err = release.Add(t.Context(), dist, *rel.Index, []release.Staged{rel.Staged(runtime)})
	must(t, err)
	wheels := a.packed(dist, "wheel")
	install := func(names ...string) {
		args := append([]string{"install", "-q", "--no-index", "--no-deps", "--find-links", wheels, "--target", site},
			names...)
		testkit.Exec(t, exec.CommandContext(t.Context(), pip, args...)).Want(t, 0)
	}
	run := func(variable string, args ...string) testkit.Result {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "python3", append([]string{"-c", pythonProgram}, args...)...)
		cmd.Env = append(os.Environ(), "PYTHONPATH="+site, variable)
		return testkit.Exec(t, cmd)
	}
	install("ggml", "ggml-cuda13", "ggml-cuda12", "ggml-vulkan")
	companion, err := elf.Open(filepath.Join(site, "ggml_libs", "lib", "ggmlpack-chooser"))
	must(t, err)
	defer companion.Close()
	if section := companion.Section(".gnu.version_r"); section != nil && section.Type != elf.SHT_GNU_VERNEED {
		t.Error("the companion has a section on which auditwheel crashes")
	}
	run(asItIs).Want(t, 0, "chosen=cuda12 cpu;", "libcudart.so.13")

	// The vendor's wheel has other bytes than the release's file.
	vendors := runtimeLibrary(t, filepath.Join(site, "nvidia", "cu13", "lib", "libcudart.so.13"), "the vendor's wheel")
	for _, c := range driverCases {
		result := run(c.variable).Want(t, 0, "chosen="+c.chosen+";", c.says)
		equal(t, "the vendor's library is loaded", strings.Contains(result.Stdout, vendors+"\n"), c.chosen == "cuda13 cpu")
	}
	run(asItIs, "prefer=['vulkan']").Want(t, 0, "first=Vulkan0")
	run(asItIs, "prefer=['vulcan']").Want(t, 1, "ChooserError", "vulkan")

	must(t, os.Remove(filepath.Join(site, "ggml_libs", "lib", "libggml-vulkan.so")))
	download := fmt.Sprintf("prefer=['vulkan'], from_=%q, progress=", dist)
	run("GGMLPACK_CACHE="+t.TempDir(), download+"lambda *_: sys.exit(3)").Want(t, 3)
	run(asItIs, download+"print").Want(t, 0, "linux-x64/vulkan ", "first=Vulkan0")
}
