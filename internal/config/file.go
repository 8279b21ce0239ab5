package config

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// file defines the keys of ggmlpack.yaml, for reading and for the published schema.
type file struct {
	Format        int                           `yaml:"format" newest:"1" doc:"The version of this file's format."`
	Name          releaseName                   `yaml:"name" doc:"The release's name, which starts the name of each archive. The default is ggml."`
	Version       releaseVersion                `yaml:"version" doc:"The release's own version. The default is the project's, or else ggml's. {version}, {build} and {commit} stand for the project's."`
	GGML          versionRange                  `yaml:"ggml" doc:"A ggml version or semver range. It chooses among the locked versions, or checks the tree in source."`
	Source        location                      `yaml:"source" doc:"A folder, archive or git URL with an optional #ref, which holds ggml or a CMake project that carries it."`
	Patches       []location                    `yaml:"patches" doc:"Unified diffs that are applied, in order, to a copy of the source."`
	Include       []treePath                    `yaml:"include" split:",;\n" doc:"Files and folders of the source that count although git ignores them."`
	Add           map[treePath]location         `yaml:"add" doc:"Files and folders from elsewhere, by the path that they get in the source."`
	Toolchain     string                        `yaml:"toolchain" enum:"locked,system" doc:"Whether to build with the locked tools or with this machine's own."`
	Platforms     []platforms                   `yaml:"platforms" split:",; \n" doc:"The platforms in the matrix; globs are allowed. The default is all."`
	Backends      []backends                    `yaml:"backends" split:",; \n" doc:"The backends in the matrix; globs are allowed, and cuda means both versions. The default is all."`
	Levels        []levels                      `yaml:"levels" split:",; \n" doc:"The CPU levels in the matrix; globs are allowed. The default is all."`
	Exclude       []exclusion                   `yaml:"exclude" doc:"Cells that are not built, each with its reason."`
	GPUTargets    map[targetBackend][]gpuTarget `yaml:"gpu-targets" split:",; \n" doc:"The GPUs to compile for, by backend."`
	CuBLAS        string                        `yaml:"cublas" enum:"bundled,on-demand,none" doc:"Whether CUDA waits for cuBLAS, starts without it and gets it with an update, or ships none. The default is bundled."`
	Defines       map[macroName]macroValue      `yaml:"defines" doc:"C definitions for every part, such as GGML_MAX_NAME."`
	CMake         cmakeOptions                  `yaml:"cmake" doc:"CMake options for every cell."`
	Overrides     []override                    `yaml:"overrides" doc:"CMake options for some platforms and backends. Later entries win."`
	Sign          signCommand                   `yaml:"sign" doc:"A command that signs one library in place. {file} stands for its path."`
	Symbols       string                        `yaml:"symbols" enum:"functions,lines,none" doc:"What is kept beside the release for reading crashes. The default is functions."`
	Chooser       bool                          `yaml:"chooser" doc:"Make libggml choose and try its backends as the Go loader does, in a program of any language."`
	Linked        bool                          `yaml:"linked" doc:"Also make a folder for each cell whose libggml imports its backends, with unversioned library names."`
	LibraryPrefix releaseName                   `yaml:"library-prefix" doc:"Names the core's libraries PREFIX-ggml and PREFIX-ggml-base, so that another product's ggml can share the process."`
	Project       projectKeys                   `yaml:"project" doc:"What to build of a project that carries ggml."`
	Binding       bindingRelease                `yaml:"binding" doc:"The binding that the libraries are for, as NAME@VERSION. Its ecosystem's packages then depend on that version."`
	Smoke         []smokeKeys                   `yaml:"smoke" doc:"Commands that must work in each bundle that can run here, before it is packed or published."`
	Audit         struct {
		Policy location `yaml:"policy" doc:"The audit's policy file."`
	} `yaml:"audit" doc:"Settings of the audit."`
	NuGet struct {
		Prefix         packageID `yaml:"prefix" doc:"The start of each package's id, such as Example.Ggml."`
		Authors        []string  `yaml:"authors" doc:"The packages' authors."`
		Description    string    `yaml:"description" doc:"The packages' description."`
		MaxPackageSize byteSize  `yaml:"max-package-size" doc:"The largest package that the feed takes, such as 250MB."`
		Repository     publicURL `yaml:"repository" doc:"The URL of the product's git repository."`
	} `yaml:"nuget" doc:"Settings of the NuGet packages."`
	Wheel struct {
		Name          releaseName `yaml:"name" doc:"The name to install. The default is the release's."`
		Authors       []string    `yaml:"authors" doc:"The wheels' authors."`
		Description   string      `yaml:"description" doc:"The wheels' description, in Markdown."`
		Repository    publicURL   `yaml:"repository" doc:"The URL of the product's repository."`
		VendorRuntime string      `yaml:"vendor-runtime" enum:"exact,compatible,copy" doc:"Whether a backend depends on its vendor's wheels at the exact version or any compatible one, or copies their files. The default is exact."`
	} `yaml:"wheel" doc:"Settings of the Python wheels."`
	NPM struct {
		Name        string    `yaml:"name" doc:"The name to install, with or without a scope. The default is the release's."`
		Authors     []string  `yaml:"authors" doc:"The packages' authors."`
		Description string    `yaml:"description" doc:"The main package's description."`
		Repository  publicURL `yaml:"repository" doc:"The URL of the product's repository."`
		Public      bool      `yaml:"public" doc:"Makes new packages with a scope public. Otherwise the registry decides."`
	} `yaml:"npm" doc:"Settings of the npm packages."`
}

type exclusion struct {
	Cells  []selector `yaml:"cells" required:"true" split:",;\n" doc:"Selectors such as win-arm64 or */cuda12."`
	Reason string     `yaml:"reason" required:"true" doc:"Why these cells are left out. It shows wherever they are listed."`
}

type override struct {
	Cells []bundleSelector `yaml:"cells" required:"true" split:",;\n" doc:"Selectors of platforms and backends, without a level."`
	CMake cmakeOptions     `yaml:"cmake" required:"true" doc:"CMake options for those cells."`
}

type cmakeOptions map[optionName]optionValue

func (f *file) config(path string) (*Config, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	c := &Config{
		Path:      path,
		Name:      cmp.Or(string(f.Name), defaultName),
		Version:   string(f.Version),
		GGML:      f.GGML.text,
		Source:    f.Source.from(dir),
		Toolchain: f.Toolchain,
		Platforms: union(matrix.Platforms(), f.Platforms),
		Backends:  union(matrix.Backends(), f.Backends),
		Levels:    union(allLevels(), f.Levels),
		Sign:      f.Sign.from(dir),
		Audit:     Audit{Policy: f.Audit.Policy.from(dir)},
		NuGet: NuGet{
			string(f.NuGet.Prefix),
			f.NuGet.Authors,
			strings.TrimSpace(f.NuGet.Description),
			int64(f.NuGet.MaxPackageSize),
			string(f.NuGet.Repository),
		},
		Wheel: Wheel{
			string(f.Wheel.Name),
			f.Wheel.Authors,
			strings.TrimSpace(f.Wheel.Description),
			string(f.Wheel.Repository),
			f.Wheel.VendorRuntime,
		},
		NPM: NPM{
			Name:        f.NPM.Name,
			Authors:     f.NPM.Authors,
			Description: strings.TrimSpace(f.NPM.Description),
			Repository:  string(f.NPM.Repository),
			Public:      f.NPM.Public,
		},
		CuBLAS:        f.CuBLAS,
		Symbols:       f.Symbols,
		Chooser:       f.Chooser,
		Linked:        f.Linked,
		LibraryPrefix: strings.TrimSuffix(string(f.LibraryPrefix), "-"),
		Project:       f.Project.project(),
		Binding:       f.Binding.Release,
		Defines:       map[string]string{},
		cmake:         append([]override{{CMake: f.CMake}}, f.Overrides...),
	}
	for _, keys := range f.Smoke {
		c.Smoke = append(c.Smoke, keys.smoke(dir))
	}
	for _, name := range f.Include {
		c.Include = append(c.Include, string(name))
	}
	if len(f.Add) > 0 {
		c.Add = map[string]string{}
	}
	for name, from := range f.Add {
		c.Add[string(name)] = from.from(dir)
	}
	for name, value := range f.Defines {
		c.Defines[string(name)] = cmp.Or(string(value), "1")
	}
	if c.Linked && c.LibraryPrefix != "" {
		return nil, fault.Inputf(
			"%s: linked folders are for bindings that look for ggml's usual names; remove linked or library-prefix", path,
		)
	}
	for _, e := range f.Exclude {
		exclusion := Exclusion{Reason: strings.Join(strings.Fields(e.Reason), " ")}
		for _, cells := range e.Cells {
			exclusion.Cells = append(exclusion.Cells, cells.Selector)
		}
		c.Exclude = append(c.Exclude, exclusion)
	}
	var mistakes []error
	for _, patch := range f.Patches {
		paths, err := patch.files(dir)
		c.Patches = append(c.Patches, paths...)
		mistakes = append(mistakes, err)
	}
	c.GPUTargets, err = f.gpuTargets()
	if err := errors.Join(append(mistakes, err, f.checkVersion())...); err != nil {
		return nil, err
	}
	return c, nil
}

func (f *file) checkVersion() error {
	if _, err := source.Describe(f.GGML.text); err != nil && f.Source.text == "" {
		return f.GGML.Errorf("no locked ggml version matches %q; choose from %s, or set source to a tree of that version",
			f.GGML.text, strings.Join(source.Versions(), ", "))
	}
	return nil
}

func (f *file) gpuTargets() (map[matrix.Backend][]string, error) {
	targets := map[matrix.Backend][]string{}
	// "cuda" sorts first, so the list for one CUDA version replaces the list for both.
	for _, name := range slices.Sorted(maps.Keys(f.GPUTargets)) {
		for _, backend := range backendName(name).covered() {
			if len(f.GPUTargets[name]) == 0 {
				continue
			}
			targets[backend] = nil
			for _, typed := range f.GPUTargets[name] {
				target, err := typed.spelledFor(backend)
				if err != nil {
					return nil, err
				}
				if !slices.Contains(targets[backend], target) {
					targets[backend] = append(targets[backend], target)
				}
			}
		}
	}
	return targets, nil
}
