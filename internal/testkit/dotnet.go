package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Solution is a folder of C# projects that knows one feed and no other source of packages.
type Solution struct {
	t           *testing.T
	Dotnet, Dir string
}

// NewSolution makes an empty one, for a feed that is a folder or a loopback URL.
func NewSolution(t *testing.T, feed string) Solution {
	t.Helper()
	dotnet, err := filepath.EvalSymlinks(Need(t, "dotnet"))
	if err != nil {
		t.Fatal(err)
	}
	return Solution{t, dotnet, Write(t, filepath.Join(t.TempDir(), "my solution ü"), map[string]string{
		"nuget.config": `<configuration><packageSources><clear /><add key="local" value="` + feed + `" allowInsecureConnections="true" /></packageSources></configuration>`,
		"Directory.Build.props": `<Project><PropertyGroup>
			<NuGetAudit>false</NuGetAudit><UseSharedCompilation>false</UseSharedCompilation><InvariantGlobalization>true</InvariantGlobalization></PropertyGroup></Project>`,
	})}
}

// Project writes a project. references holds names of packages and paths of projects.
func (s Solution) Project(name, outputType, code string, references ...string) {
	var items strings.Builder
	for _, reference := range references {
		if strings.HasSuffix(reference, ".csproj") {
			fmt.Fprintf(&items, `<ProjectReference Include=%q />`, reference)
		} else {
			fmt.Fprintf(&items, `<PackageReference Include=%q Version="*" />`, reference)
		}
	}
	Write(s.t, filepath.Join(s.Dir, name), map[string]string{"Code.cs": code, name + ".csproj": fmt.Sprintf(
		`<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net$(NETCoreAppMaximumVersion)</TargetFramework><OutputType>%s</OutputType></PropertyGroup><ItemGroup>%s</ItemGroup></Project>`,
		outputType,
		&items,
	)})
}

// Run runs a program in the folder, with a home of its own and no telemetry.
func (s Solution) Run(program string, args ...string) Result {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir = s.Dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + filepath.Dir(s.Dir),
		"LANG=C.UTF-8",
		"DOTNET_ROOT=" + filepath.Dir(s.Dotnet),
		"DOTNET_CLI_TELEMETRY_OPTOUT=1",
		"DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1",
		"DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK=1",
		"DOTNET_GENERATE_ASPNET_CERTIFICATE=0",
		"DOTNET_NOLOGO=1",
		"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
		"NUGET_CERT_REVOCATION_MODE=offline",
		"MSBUILDDISABLENODEREUSE=1",
		"DOTNET_CLI_USE_MSBUILD_SERVER=0",
	}
	return Exec(s.t, cmd)
}
