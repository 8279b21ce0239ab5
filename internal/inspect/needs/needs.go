// Package needs reads from binaries what they require of a host.
package needs

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Binary is one file of a set that is shipped together.
type Binary struct {
	// Name is the file's name, without its folder.
	Name    string
	File    *binfile.File
	Targets []bundles.GPUTarget
	// Found names the imports that come with the file though they are not in the set.
	Found []string
}

// Of returns what the files, taken together, require of a host. Files that are not binaries are passed over.
func Of(platform matrix.Platform, paths []string) ([]bundles.Requirement, error) {
	var binaries []Binary
	for _, path := range paths {
		file, err := binfile.Open(path)
		if errors.Is(err, binfile.ErrNotBinary) || err == nil && file.Kind == binfile.Inert {
			continue
		}
		if err != nil {
			return nil, err
		}
		slice := file.For(platform.Arch())
		if slice == nil {
			return nil, fmt.Errorf("%s is built for %s, not for %s", path, file.Arch, platform)
		}
		slice.Exports = nil
		targets, err := targetsOf(path, slice)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		binaries = append(binaries, Binary{Name: filepath.Base(path), File: slice, Targets: targets})
	}
	return OfBinaries(SystemOf(platform), binaries), nil
}

func targetsOf(path string, file *binfile.File) ([]bundles.GPUTarget, error) {
	if fromVendor(filepath.Base(path)) {
		return nil, nil
	}
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return gpucode.Targets(source, file)
}

// fromVendor reports a file whose GPU targets say nothing of the bundle's: a vendor's library has more than
// ggml's module.
func fromVendor(name string) bool {
	_, known := vendors.PackageOf(name)
	return known
}

// OfBinaries is [Of] for files that have been read. The result is sorted by type.
func OfBinaries(system systems.System, binaries []Binary) []bundles.Requirement {
	found := map[bundles.RequirementType]bundles.Requirement{}
	libraries := map[string]bool{}
	var targets []bundles.GPUTarget
	inSet := map[string]bool{}
	for _, binary := range binaries {
		inSet[strings.ToLower(binary.Name)] = true
	}
	for _, binary := range binaries {
		shipped := func(name string) bool {
			return slices.Contains(binary.Found, name) || inSet[strings.ToLower(name)]
		}
		if system == systems.Musl {
			found[bundles.RequireMusl] = bundles.Requirement{Type: bundles.RequireMusl}
		}
		for _, floor := range Floors(binary.File, shipped) {
			if base.CompareVersions(floor.Min, found[floor.Type].Min) > 0 {
				found[floor.Type] = bundles.Requirement{Type: floor.Type, Min: floor.Min}
			}
		}
		for _, imported := range binary.File.Imports {
			if FromHost(system, imported.Name) && !shipped(imported.Name) && !vendors.IsPlugIn(binary.Name) {
				libraries[imported.Name] = true
			}
		}
		for _, target := range binary.Targets {
			if !slices.Contains(targets, target) && !fromVendor(binary.Name) {
				targets = append(targets, target)
			}
		}
	}
	if len(libraries) > 0 {
		found[bundles.RequireHostLibraries] = bundles.Requirement{
			Type:  bundles.RequireHostLibraries,
			Names: slices.Sorted(maps.Keys(libraries)),
		}
	}
	if len(targets) > 0 {
		found[bundles.RequireGPUTargets] = bundles.Requirement{Type: bundles.RequireGPUTargets, Targets: targets}
	}
	var requirements []bundles.Requirement
	for _, kind := range slices.Sorted(maps.Keys(found)) {
		requirements = append(requirements, found[kind])
	}
	return requirements
}

// FromHost reports whether a library is outside the baseline and yet left to the host, as a stated requirement.
func FromHost(system systems.System, name string) bool {
	_, driver := vendors.DriverOf(name)
	return driver || system == systems.Glibc && name == systems.Libstdcxx
}
