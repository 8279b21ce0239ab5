// Package bindings knows the bindings of llama.cpp and whisper.cpp, and finds the source that each version was made for.
// A binding copies the project's structures, so it crashes on the libraries of another commit.
package bindings

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

// Ecosystem is the kind of package that a binding comes in.
type Ecosystem string

// The ecosystems.
const (
	Python Ecosystem = "python"
	NuGet  Ecosystem = "nuget"
	NPM    Ecosystem = "npm"
	Go     Ecosystem = "go"
)

// Binding is one row of the table.
type Binding struct {
	// Name is that of its package.
	Name      string
	Ecosystem Ecosystem
	// Project is the one that it binds.
	Project string
	// Libraries are the project's targets that it opens, if the project's version has them.
	Libraries []string
	// LibraryPrefix keeps its ggml apart from that of another binding in the same application.
	LibraryPrefix string
	// Folder is where it looks below a .NET application. {os} is "linux", "win" or "macos", and {arch} "x64" or "arm64".
	Folder string

	locate func(ctx context.Context, version, scratch string) (Source, error)
}

var table = []Binding{
	{
		Name:      "llama-cpp-python",
		Ecosystem: Python,
		Project:   "llama.cpp",
		Libraries: []string{"llama", "mtmd"},
		locate:    inSourcePackage,
	},
	{
		Name:      "LLamaSharp",
		Ecosystem: NuGet,
		Project:   "llama.cpp",
		Libraries: []string{"llama", "mtmd"},
		locate:    inLLamaSharp,
	},
	{
		Name:          "Whisper.net",
		Ecosystem:     NuGet,
		Project:       "whisper.cpp",
		Libraries:     []string{"whisper"},
		LibraryPrefix: "whisper",
		// It refuses its other CPU folder on a machine without AVX2. The chooser picks the level in any folder.
		Folder: "runtimes/noavx/{os}-{arch}",
		locate: inWhisperNet,
	},
	{Name: "yzma", Ecosystem: Go, Project: "llama.cpp", Libraries: []string{"llama", "mtmd"}, locate: inGoModule},
	// Its addon uses llama.cpp's C++ classes, so it keeps its own libllama and takes only ggml.
	{Name: "node-llama-cpp", Ecosystem: NPM, Project: "llama.cpp", locate: inNPMPackage},
}

// Names lists the known bindings.
func Names() []string {
	var names []string
	for _, binding := range table {
		names = append(names, binding.Name)
	}
	return names
}

// Release is one version of a binding. The zero value stands for none.
type Release struct {
	Binding
	// Version is empty for the newest.
	Version string
}

// In returns the release if it is a package of that ecosystem, and otherwise none.
func (r Release) In(ecosystem Ecosystem) Release {
	if r.Ecosystem != ecosystem {
		return Release{}
	}
	return r
}

func (r Release) String() string {
	if r.Version == "" {
		return r.Name
	}
	return r.Name + "@" + r.Version
}

var (
	versionSeparator = regexp.MustCompile(`\s*(@|==|\s)\s*`)
	versionPattern   = regexp.MustCompile(`^\d+(\.\d+)+([-.]?[A-Za-z][\w.-]*)?$`)
	punctuation      = strings.NewReplacer("-", "", "_", "", ".", "")
)

// Parse reads NAME or NAME@VERSION, also as pip and Go write them.
func Parse(text string) (Release, error) {
	words := append(versionSeparator.Split(strings.TrimSpace(text), 2), "")
	name := words[0][strings.LastIndex(words[0], "/")+1:]
	i := slices.IndexFunc(table, func(binding Binding) bool {
		return strings.EqualFold(punctuation.Replace(binding.Name), punctuation.Replace(name))
	})
	if i < 0 {
		return Release{}, fmt.Errorf("%q is not a known binding; did you mean %s? The bindings are %s",
			words[0], base.Nearest(name, Names()), strings.Join(Names(), ", "))
	}
	release := Release{Binding: table[i]}
	if words[1] == "" || strings.EqualFold(words[1], "latest") {
		return release, nil
	}
	release.Version = strings.TrimLeft(words[1], "vV")
	if !versionPattern.MatchString(release.Version) {
		return Release{}, fmt.Errorf("%q is not one version of %s; write it as in %[2]s@1.2.3", words[1], release.Name)
	}
	return release, nil
}
