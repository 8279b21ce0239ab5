// Package config reads ggmlpack.yaml, which narrows or extends the matrix.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/config/yamlfile"
	"github.com/ggmlpack/ggmlpack/internal/projects/bindings"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// FileName is the configuration's usual name.
const FileName = "ggmlpack.yaml"

const defaultName = "ggml"

// How much a release keeps for reading crashes, where that is not the names of functions.
const (
	LineSymbols = "lines"
	NoSymbols   = "none"
)

// Config is a checked configuration, with names in their standard spelling and paths made absolute.
type Config struct {
	// Path is empty when there is no file.
	Path string
	Name string
	// Version is the release's own. Empty means the project's or ggml's, and it may hold placeholders such as {build}.
	Version string
	// GGML is a version or a semver range.
	GGML   string
	Source string
	// Toolchain is "", "locked" or "system".
	Toolchain string
	// Platforms, Backends and Levels are in the matrix's order. Empty means all.
	Platforms []matrix.Platform
	Backends  []matrix.Backend
	Levels    []string
	// GPUTargets are spelled as CMake takes them: "86-real", "gfx1100".
	GPUTargets map[matrix.Backend][]string
	// CuBLAS is "", "bundled", "on-demand" or "none".
	CuBLAS string
	// Defines are C definitions for every part. One without a value has "1", as a compiler's -D gives it.
	Defines map[string]string
	Patches []string
	// Include and Add are as in a source request.
	Include []string
	Add     map[string]string
	Exclude []Exclusion
	// Sign is a command and its arguments, of which at least one holds {file}.
	Sign []string
	// Symbols is "", "functions", [LineSymbols] or [NoSymbols].
	Symbols string
	// Chooser makes libggml follow the loader's choice in any program.
	Chooser bool
	// Linked adds linked bundles, and takes the version out of library names.
	Linked        bool
	LibraryPrefix string
	Project       Project
	// Binding has no name unless the libraries are for one.
	Binding bindings.Release
	Smoke   []Smoke
	Audit   Audit
	NuGet   NuGet
	Wheel   Wheel
	NPM     NPM

	// cmake starts with the options for every cell. Later entries win.
	cmake []override
}

// Exclusion takes cells out of the matrix.
type Exclusion struct {
	Cells  []matrix.Selector
	Reason string
}

// Audit holds the audit's settings.
type Audit struct {
	// Policy is the path of the policy file, or empty.
	Policy string
}

// NuGet holds what the NuGet packages say of themselves. Zero values mean the defaults.
type NuGet struct {
	Prefix      string
	Authors     []string
	Description string
	// MaxPackageSize is in bytes.
	MaxPackageSize int64
	Repository     string
}

// Wheel holds what the Python wheels say of themselves. Zero values mean the defaults.
type Wheel struct {
	Name                                   string
	Authors                                []string
	Description, Repository, VendorRuntime string
}

// NPM holds what the npm packages say of themselves. Zero values mean the defaults.
type NPM struct {
	Name, Description, Repository string
	Authors                       []string
	Public                        bool
}

// Load reads the file at path, or else at GGMLPACK_CONFIG, or else in the working folder. Without one gives the defaults.
func Load(path string) (*Config, error) {
	path = cmp.Or(path, os.Getenv("GGMLPACK_CONFIG"))
	if path == "" {
		var err error
		if path, err = Find("."); err != nil {
			return nil, err
		} else if path == "" {
			return &Config{Name: defaultName}, nil
		}
	}
	var f file
	if err := yamlfile.Read(path, &f); err != nil {
		return nil, err
	}
	c, err := f.config(path)
	if err != nil {
		return nil, err
	}
	// A build reads the policy for its keys, long before the audit would refuse it.
	if _, err := limits.YAML.ReadFile(c.Audit.Policy); errors.Is(err, limits.ErrExceeded) {
		return nil, err
	}
	return c, nil
}

// Find returns the path of the configuration in dir, or "" if there is none.
func Find(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fault.Input(err)
	}
	var found []string
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); name == FileName || name == "ggmlpack.yml" {
			found = append(found, filepath.Join(dir, entry.Name()))
		}
	}
	if len(found) > 1 {
		return "", fault.Inputf("both %s and %s exist; keep one of them", found[0], found[1])
	}
	return strings.Join(found, ""), nil
}

// Schema returns the configuration's JSON Schema.
func Schema() []byte { return yamlfile.Schema(FileName, file{}) }

// CMakeOptions returns the options that the configuration sets for a platform and backend. The caller owns the map.
func (c *Config) CMakeOptions(p matrix.Platform, b matrix.Backend) map[string]string {
	options := map[string]string{}
	for _, o := range c.cmake {
		matches := func(s bundleSelector) bool { return s.Matches(matrix.Cell{Platform: p, Backend: b}) }
		if o.Cells == nil || slices.ContainsFunc(o.Cells, matches) {
			for name, value := range o.CMake {
				options[string(name)] = value.text
			}
		}
	}
	return options
}

// UnknownOptions returns a warning for each GGML_ option that is set but is not among those that a tree declares.
// It is no error, since ggml reads a few variables that it does not declare.
func (c *Config) UnknownOptions(declared []string) []string {
	var warnings []string
	for _, o := range c.cmake {
		for _, name := range slices.Sorted(maps.Keys(o.CMake)) {
			if strings.HasPrefix(string(name), "GGML_") && !slices.Contains(declared, string(name)) {
				warnings = append(warnings, fmt.Sprintf("%s: this ggml declares no option %s; did you mean %q?",
					o.CMake[name].Where(), name, base.Nearest(string(name), declared)))
			}
		}
	}
	return warnings
}

// Excluded returns the reason of the first exclusion that covers the cell.
func (c *Config) Excluded(cell matrix.Cell) (reason string, excluded bool) {
	for _, exclusion := range c.Exclude {
		if slices.ContainsFunc(exclusion.Cells, func(s matrix.Selector) bool { return s.Matches(cell) }) {
			return exclusion.Reason, true
		}
	}
	return "", false
}
