package nuget_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/nuget"
)

// natives lists what lies under a folder of the solution, less .NET's own files.
func natives(s testkit.Solution, folder string) (names []string) {
	_ = fs.WalkDir(os.DirFS(filepath.Join(s.Dir, folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, "App") && !strings.HasPrefix(name, "Lib.") &&
			!strings.Contains(name, "licenses/") {
			names = append(names, name)
		}
		return nil
	})
	return names
}

const listDevices = `
using System;
using System.Runtime.InteropServices;

ggml_backend_load_all_from_path(AppContext.BaseDirectory);
for (nuint i = 0; i < ggml_backend_dev_count(); i++)
    Console.WriteLine("device " + Marshal.PtrToStringUTF8(ggml_backend_dev_name(ggml_backend_dev_get(i))));
var assembly = System.Reflection.Assembly.GetExecutingAssembly();
nint Find(string library) => NativeLibrary.GetExport(NativeLibrary.Load(library, assembly, null), "ggml_log_set");
Console.WriteLine("one ggml: " + (Find("ggml") == Find("ggml-base")));

[DllImport("ggml")] static extern void ggml_backend_load_all_from_path([MarshalAs(UnmanagedType.LPUTF8Str)] string folder);
[DllImport("ggml")] static extern nuint ggml_backend_dev_count();
[DllImport("ggml")] static extern nint ggml_backend_dev_get(nuint index);
[DllImport("ggml-base")] static extern nint ggml_backend_dev_name(nint device);
`

func TestDotnetRunsRealGGMLFromSplitPackages(t *testing.T) {
	testkit.Need(t, "dotnet")
	feed := newFeed(t)
	if _, err := push(t, testkit.Release(t), feed.Index,
		publish.Options{MaxSize: 600e3}); err != nil ||
		len(feed.Pushed()) < 3 {
		t.Fatalf("pushed %v: %v", feed.Pushed(), err)
	}
	s := testkit.NewSolution(t, feed.Index)
	s.Project("App", "Exe", listDevices, "Ggml.Backend.Cpu")
	s.Run(s.Dotnet, "run", "--project", "App").Want(t, 0, "device CPU", "one ggml: True")
	s.Run(s.Dotnet, "publish", "App", "-r", "linux-x64", "-o", "out").Want(t, 0)
	s.Run(filepath.Join(s.Dir, "out", "App")).Want(t, 0, "device CPU", "one ggml: True")

	pieces, _ := filepath.Glob(filepath.Join(filepath.Dir(s.Dir), ".nuget/packages/*/*/runtimes/linux-x64/ggml/*.002"))
	if len(pieces) == 0 {
		t.Fatal("no file was cut")
	}
	testkit.Write(t, filepath.Dir(pieces[0]), map[string]string{filepath.Base(pieces[0]): "damaged"})
	os.RemoveAll(filepath.Join(s.Dir, "App", "obj", "ggmlpack"))
	s.Run(s.Dotnet, "build", "App").Want(t, 1, "does not match its SHA-256")
}

func TestDotnetCopiesTheTargetsFilesInTheirFolders(t *testing.T) {
	const odd = "kernels/50% $(A) @(B);'ü' & c+.dat"
	spec := standin.Spec{
		Platforms: []matrix.Platform{matrix.LinuxX64, matrix.WinX64},
		Backends:  []matrix.Backend{matrix.Vulkan, matrix.OpenCL},
		Runtime:   250e3,
	}
	dir := standin.Release(t, spec)
	feed := t.TempDir()
	// Both runtimes have this file, with other bytes, as cuda12 and cuda13 both have libggml-cuda.so.
	for _, backend := range spec.Backends {
		standin.Add(
			t,
			dir,
			spec,
			standin.Stage(t, bundles.Part{Kind: bundles.KindRuntime, Platform: matrix.LinuxX64, Backend: backend},
				release.Input{Path: odd, Role: bundles.RoleData, Data: standin.Noise(string(backend), 250e3)}),
		)
	}
	pack(t, dir, feed, 100e3, nuget.Metadata{})
	s := testkit.NewSolution(t, feed)
	s.Project("Lib", "Library", "public class Lib {}", "Ggml.Backend.Vulkan")
	s.Project("App", "Exe", "return 0;", "../Lib/Lib.csproj")
	want := func(folder string, names ...string) {
		t.Helper()
		if got := natives(s, folder); !slices.Equal(got, names) {
			t.Errorf("%s holds\n%q, want\n%q", folder, got, names)
		}
	}
	s.Run(s.Dotnet, "build", "App", "-o", "one").Want(t, 0, "0 Warning(s)")
	want("one", odd, "libggml-base.so.1", "libggml-cpu-x64.so", "libggml-vulkan.so", "libggml.so", "libggml.so.1")

	s.Project("App", "Exe", "return 0;", "../Lib/Lib.csproj", "Ggml.Backend.Opencl")
	s.Run(s.Dotnet, "publish", "App", "-r", "linux-x64", "-o", "both").Want(t, 0)
	want("both", "libggml-base.so.1", "libggml-cpu-x64.so", "libggml.so", "libggml.so.1", "opencl/"+odd,
		"opencl/libggml-opencl.so", "vulkan/"+odd, "vulkan/libggml-vulkan.so")
	if joined, _ := os.ReadFile(
		filepath.Join(s.Dir, "both", "vulkan", odd),
	); !bytes.Equal(
		joined,
		standin.Noise("vulkan", 250e3),
	) {
		t.Error("the joined file differs")
	}

	s.Run(s.Dotnet, "publish", "App", "-r", "win-x64", "-p:UseAppHost=false", "-o", "windows").Want(t, 0)
	want("windows", "ggml-base.dll", "ggml-cpu-x64.dll", "ggml-opencl.dll", "ggml-vulkan.dll", "ggml.dll",
		"kernels/opencl/all.dat", "kernels/vulkan/all.dat")
}

func TestDotnetGivesABackendItsOwnCore(t *testing.T) {
	windows := []matrix.Platform{matrix.WinX64}
	feed := t.TempDir()
	dir := standin.Release(t, standin.Spec{Platforms: windows, Backends: []matrix.Backend{matrix.Vulkan}})
	if _, err := publish.Merge(
		t.Context(),
		dir,
		standin.Release(t, standin.Spec{Platforms: windows, Backends: []matrix.Backend{matrix.HIP}, Compiler: "msvc"}),
	); err != nil {
		t.Fatal(err)
	}
	pack(t, dir, feed, 0, nuget.Metadata{})
	s := testkit.NewSolution(t, feed)
	for _, c := range []struct{ packages, want []string }{
		{[]string{"Ggml.Backend.Hip"}, []string{"ggml-base.dll", "ggml-cpu-x64.dll", "ggml-hip.dll", "ggml.dll"}},
		{[]string{"Ggml.Backend.Hip", "Ggml.Backend.Vulkan"}, []string{
			"ggml-base.dll", "ggml-cpu-x64.dll", "ggml-vulkan.dll", "ggml.dll", "msvc/ggml-base.dll", "msvc/ggml-cpu-x64.dll", "msvc/ggml-hip.dll", "msvc/ggml.dll",
		}},
	} {
		out := c.packages[len(c.packages)-1]
		s.Project("App", "Exe", "return 0;", c.packages...)
		s.Run(s.Dotnet, "build", "App", "-p:GgmlpackPlatform=win-x64", "-o", out).Want(t, 0, "0 Warning(s)")
		beside, _ := os.ReadFile(filepath.Join(s.Dir, out, filepath.Dir(c.want[len(c.want)-2]), "ggml-base.dll"))
		if got := natives(s, out); !slices.Equal(got, c.want) || !bytes.Contains(beside, []byte("msvc")) {
			t.Errorf("%v give %q, and HIP must lie beside the core that MSVC built", c.packages, got)
		}
	}
}

func TestDotnetFrameworkGetsTheLibrariesOfItsProcess(t *testing.T) {
	feed := t.TempDir()
	pack(t, standin.Release(t, standin.Spec{Platforms: []matrix.Platform{matrix.WinX64}}), feed, 0, nuget.Metadata{})
	s := testkit.NewSolution(t, feed)
	// The SDK sets the last two properties itself, but only on Windows. It has no reference assemblies, so nothing is compiled.
	testkit.Write(t, s.Dir, map[string]string{"App/App.csproj": `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
		<OutputType>Exe</OutputType><TargetFramework>net48</TargetFramework><AutomaticallyUseReferenceAssemblyPackages>false</AutomaticallyUseReferenceAssemblyPackages>
		<_UsingDefaultRuntimeIdentifier>true</_UsingDefaultRuntimeIdentifier><RuntimeIdentifier>win-x86</RuntimeIdentifier>
		</PropertyGroup><ItemGroup><PackageReference Include="Ggml.Backend.Cpu" Version="*" /></ItemGroup></Project>`})
	build := func(args ...string) testkit.Result {
		return s.Run(
			s.Dotnet,
			append([]string{"msbuild", "App", "-t:ResolvePackageAssets;GgmlpackCopyToOutput", "-p:OutDir=../out/"},
				args...)...)
	}
	build("-restore", "-p:Prefer32Bit=true").Want(t, 0, "GGMLPACK1", "no files for win-x86")
	build("-warnaserror").Want(t, 0)
	if got := natives(s, "out"); !slices.Equal(got, []string{"ggml-base.dll", "ggml-cpu-x64.dll", "ggml.dll"}) {
		t.Errorf("the program gets %q", got)
	}
}
