package nuget_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/standin"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/nuget"
)

// solution is a folder of C# projects that knows one feed and no other source of packages.
type solution struct {
	t           *testing.T
	dotnet, dir string
}

func newSolution(t *testing.T, feed string) solution {
	t.Helper()
	dotnet, err := filepath.EvalSymlinks(testkit.Need(t, "dotnet"))
	if err != nil {
		t.Fatal(err)
	}
	return solution{t, dotnet, testkit.Write(t, filepath.Join(t.TempDir(), "my solution ü"), map[string]string{
		"nuget.config": `<configuration><packageSources><clear /><add key="local" value="` + feed + `" allowInsecureConnections="true" /></packageSources></configuration>`,
		"Directory.Build.props": `<Project><PropertyGroup>
			<NuGetAudit>false</NuGetAudit><UseSharedCompilation>false</UseSharedCompilation><InvariantGlobalization>true</InvariantGlobalization></PropertyGroup></Project>`,
	})}
}

// project writes a project. references holds package names after "Ggml.Backend.", and paths of projects.
func (s solution) project(name, outputType, code string, references ...string) {
	var items strings.Builder
	for _, reference := range references {
		if strings.HasSuffix(reference, ".csproj") {
			fmt.Fprintf(&items, `<ProjectReference Include=%q />`, reference)
		} else {
			fmt.Fprintf(&items, `<PackageReference Include="Ggml.Backend.%s" Version="*" />`, reference)
		}
	}
	testkit.Write(s.t, filepath.Join(s.dir, name), map[string]string{"Code.cs": code, name + ".csproj": fmt.Sprintf(
		`<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net$(NETCoreAppMaximumVersion)</TargetFramework><OutputType>%s</OutputType></PropertyGroup><ItemGroup>%s</ItemGroup></Project>`, outputType, &items)})
}

func (s solution) run(program string, args ...string) testkit.Result {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Env = s.dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(s.dir), "LANG=C.UTF-8", "DOTNET_ROOT=" + filepath.Dir(s.dotnet),
		"DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1", "DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK=1",
		"DOTNET_GENERATE_ASPNET_CERTIFICATE=0", "DOTNET_NOLOGO=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
		"NUGET_CERT_REVOCATION_MODE=offline", "MSBUILDDISABLENODEREUSE=1", "DOTNET_CLI_USE_MSBUILD_SERVER=0",
	}
	return testkit.Exec(s.t, cmd)
}

// natives lists what lies under a folder of the solution, less .NET's own files.
func (s solution) natives(folder string) (names []string) {
	_ = fs.WalkDir(os.DirFS(filepath.Join(s.dir, folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, "App") && !strings.HasPrefix(name, "Lib.") && !strings.HasPrefix(name, "licenses/") {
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
	if _, err := push(t, testkit.Release(t), feed.Index, publish.Options{MaxSize: 600e3}); err != nil || len(feed.Pushed()) < 3 {
		t.Fatalf("pushed %v: %v", feed.Pushed(), err)
	}
	s := newSolution(t, feed.Index)
	s.project("App", "Exe", listDevices, "Cpu")
	s.run(s.dotnet, "run", "--project", "App").Want(t, 0, "device CPU", "one ggml: True")
	s.run(s.dotnet, "publish", "App", "-r", "linux-x64", "-o", "out").Want(t, 0)
	s.run(filepath.Join(s.dir, "out", "App")).Want(t, 0, "device CPU", "one ggml: True")

	pieces, _ := filepath.Glob(filepath.Join(filepath.Dir(s.dir), ".nuget/packages/*/*/runtimes/linux-x64/ggml/*.002"))
	if len(pieces) == 0 {
		t.Fatal("no file was cut")
	}
	testkit.Write(t, filepath.Dir(pieces[0]), map[string]string{filepath.Base(pieces[0]): "damaged"})
	os.RemoveAll(filepath.Join(s.dir, "App", "obj", "ggmlpack"))
	s.run(s.dotnet, "build", "App").Want(t, 1, "does not match its SHA-256")
}

func TestDotnetCopiesTheTargetsFilesInTheirFolders(t *testing.T) {
	const odd = "kernels/50% $(A) @(B);'ü' & c+.dat"
	spec := standin.Spec{Platforms: []matrix.Platform{matrix.LinuxX64, matrix.WinX64}, Backends: []matrix.Backend{matrix.Vulkan, matrix.OpenCL}, Runtime: 250e3}
	dir, feed := standin.Release(t, spec), t.TempDir()
	// Both runtimes have this file, with other bytes, as cuda12 and cuda13 both have libggml-cuda.so.
	for _, backend := range spec.Backends {
		standin.Add(t, dir, spec, standin.Stage(t, bundles.Part{Kind: bundles.KindRuntime, Platform: matrix.LinuxX64, Backend: backend},
			release.Input{Path: odd, Role: bundles.RoleData, Data: standin.Noise(string(backend), 250e3)}))
	}
	pack(t, dir, feed, 100e3, nuget.Metadata{})
	s := newSolution(t, feed)
	s.project("Lib", "Library", "public class Lib {}", "Vulkan")
	s.project("App", "Exe", "return 0;", "../Lib/Lib.csproj")
	want := func(folder string, names ...string) {
		t.Helper()
		if got := s.natives(folder); !slices.Equal(got, names) {
			t.Errorf("%s holds\n%q, want\n%q", folder, got, names)
		}
	}
	s.run(s.dotnet, "build", "App", "-o", "one").Want(t, 0, "0 Warning(s)")
	want("one", odd, "libggml-base.so.1", "libggml-cpu-x64.so", "libggml-vulkan.so", "libggml.so", "libggml.so.1")

	s.project("App", "Exe", "return 0;", "../Lib/Lib.csproj", "Opencl")
	s.run(s.dotnet, "publish", "App", "-r", "linux-x64", "-o", "both").Want(t, 0)
	want("both", "libggml-base.so.1", "libggml-cpu-x64.so", "libggml.so", "libggml.so.1", "opencl/"+odd, "opencl/libggml-opencl.so", "vulkan/"+odd, "vulkan/libggml-vulkan.so")
	if joined, _ := os.ReadFile(filepath.Join(s.dir, "both", "vulkan", odd)); !bytes.Equal(joined, standin.Noise("vulkan", 250e3)) {
		t.Error("the joined file differs")
	}

	s.run(s.dotnet, "publish", "App", "-r", "win-x64", "-p:UseAppHost=false", "-o", "windows").Want(t, 0)
	want("windows", "ggml-base.dll", "ggml-cpu-x64.dll", "ggml-opencl.dll", "ggml-vulkan.dll", "ggml.dll", "kernels/opencl/all.dat", "kernels/vulkan/all.dat")
}
