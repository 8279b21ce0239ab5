// Package projects knows how the usual projects that carry ggml are built, and guesses at the others.
package projects

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/source"
)

// Preset is what a starting configuration says of a project.
type Preset struct {
	Libraries, Programs, Headers []string
	// Others are further programs that the project declares.
	Others []string
	// CMake is for every part, and ProjectCMake for the project alone.
	CMake, ProjectCMake []Option
	// Switches maps a backend to the project's own option for it.
	Switches map[string]string
	OpenSSL  bool
	// RarelyNeedsCuBLAS is set where the usual models run as fast without it.
	RarelyNeedsCuBLAS bool
	// Guessed is set for a project that this package does not know.
	Guessed bool
	// WebPage is where the project's server looks for its built page.
	WebPage string

	// librariesOnly are the project's options for a build without programs.
	librariesOnly []Option
	// librariesCost and programsCost are CPU times with the locked gcc.
	librariesCost, programsCost time.Duration
}

// Option is a CMake option, with the reason for it.
type Option struct{ Name, Value, Why string }

// known is keyed by a project's main library, which forks keep when they take another name.
var known = map[string]Preset{
	"llama": {
		Libraries: []string{"llama", "mtmd"},
		Programs:  []string{"llama-cli", "llama-server"},
		Headers:   []string{"include/*.h", "tools/mtmd/mtmd.h", "tools/mtmd/mtmd-helper.h"},
		ProjectCMake: []Option{
			{"LLAMA_USE_PREBUILT_UI", "OFF", "The server's web page would be downloaded during the build."},
		},
		librariesOnly: []Option{
			{"LLAMA_BUILD_SERVER", "OFF", "The server would download its web page during the build."},
			{"LLAMA_CURL", "OFF", "Older versions look for libcurl, which the libraries do not use."},
		},
		OpenSSL:       true,
		WebPage:       "tools/ui/dist",
		librariesCost: 8 * time.Minute,
		programsCost:  14 * time.Minute,

		RarelyNeedsCuBLAS: true,
	},
	"whisper": {
		Libraries: []string{"whisper"}, Programs: []string{"whisper-cli"}, Headers: []string{"include/whisper.h"},
		librariesCost: time.Minute, programsCost: time.Minute,
	},
	"stable-diffusion": {
		Libraries: []string{"stable-diffusion"},
		Programs:  []string{"sd-cli"},
		Headers:   []string{"include/*.h"},
		CMake: []Option{
			{"SD_BUILD_SHARED_LIBS", "ON", "The project would otherwise link everything statically."},
			{"SD_BUILD_SHARED_GGML_LIB", "ON", ""},
		},
		Switches: map[string]string{
			"cuda":   "SD_CUDA",
			"hip":    "SD_HIPBLAS",
			"metal":  "SD_METAL",
			"opencl": "SD_OPENCL",
			"sycl":   "SD_SYCL",
			"vulkan": "SD_VULKAN",
		},
		librariesCost: 4 * time.Minute,
		programsCost:  time.Minute,
	},
}

// marks are the headers by which a known project is told, in the order in which they are tried.
var marks = []string{"stable-diffusion", "whisper", "llama"}

func find(tree *source.Tree) (Preset, bool) {
	files := tree.Files()
	for _, name := range marks {
		if slices.Contains(files, "include/"+name+".h") {
			return known[name], true
		}
	}
	return Preset{}, false
}

// For returns the preset for a tree that carries ggml, less what this version of the project lacks.
func For(tree *source.Tree) (Preset, error) {
	targets, err := tree.Targets()
	if err != nil {
		return Preset{}, err
	}
	preset, isKnown := find(tree)
	if !isKnown {
		preset = Preset{Libraries: targets.Libraries, Programs: targets.Programs, Headers: []string{"include/*.h", "*.h"}}
	}
	preset.Libraries = among(preset.Libraries, targets.Libraries)
	preset.Programs = among(preset.Programs, targets.Programs)
	preset.Others = slices.DeleteFunc(
		slices.Clone(targets.Programs),
		func(name string) bool { return slices.Contains(preset.Programs, name) },
	)
	files := tree.Files()
	preset.Headers = slices.DeleteFunc(slices.Clone(preset.Headers), func(glob string) bool {
		return !slices.ContainsFunc(files, func(name string) bool {
			matches, _ := path.Match(glob, name)
			return matches
		})
	})
	preset.Guessed = !isKnown
	return preset, nil
}

// ForLibraries returns the preset that builds these libraries of a known project, the main one first, and no programs.
func ForLibraries(libraries []string) Preset {
	if len(libraries) == 0 {
		return Preset{}
	}
	whole := known[libraries[0]]
	preset := Preset{Libraries: libraries, CMake: whole.CMake, ProjectCMake: whole.librariesOnly}
	// A library's headers have its name in their paths, and the main one's lie in include/.
	for _, glob := range whole.Headers {
		if slices.ContainsFunc(libraries, func(name string) bool { return strings.Contains(glob, name) }) ||
			path.Dir(glob) == "include" {
			preset.Headers = append(preset.Headers, glob)
		}
	}
	return preset
}

func among(wanted, declared []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return !slices.Contains(declared, name) })
}

// Cost is the rough CPU time of a project's part for one platform.
func Cost(tree *source.Tree, withPrograms bool) (cost time.Duration) {
	if preset, isKnown := find(tree); isKnown && withPrograms {
		return preset.librariesCost + preset.programsCost
	} else if isKnown {
		return preset.librariesCost
	}
	perFile := map[string]time.Duration{
		".c":   time.Second,
		".cc":  5 * time.Second,
		".cpp": 5 * time.Second,
		".cxx": 5 * time.Second,
	}
	for _, name := range tree.Files() {
		if !strings.HasPrefix(name, tree.GGMLDir+"/") && !strings.HasPrefix(name, "test") {
			cost += perFile[path.Ext(name)]
		}
	}
	// The project's tree compiles a core of its own.
	return cost + time.Minute
}
