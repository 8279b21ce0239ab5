package needs

import (
	"path"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Floor is the lowest version of one part of the host with which a file loads.
type Floor struct {
	Type bundles.RequirementType
	Min  string
	// Library and Version name the symbol version that sets the floor, where one does.
	Library, Version string
	// Symbol names the import that sets a macOS floor above the one that the file states.
	Symbol string
}

// Floors returns a file's floors. shipped tells which imports come with it, and so ask nothing of the host.
func Floors(file *binfile.File, shipped func(name string) bool) []Floor {
	var floors []Floor
	raise := func(floor Floor) {
		for i, old := range floors {
			if old.Type == floor.Type {
				if base.CompareVersions(floor.Min, old.Min) > 0 {
					floors[i] = floor
				}
				return
			}
		}
		floors = append(floors, floor)
	}
	for _, imported := range file.Imports {
		for _, version := range imported.Versions {
			if kind, minimum := floorOf(imported.Name, version); kind != "" && !shipped(imported.Name) {
				raise(Floor{Type: kind, Min: minimum, Library: imported.Name, Version: version})
			}
		}
	}
	switch file.OS {
	case "darwin":
		raise(Floor{Type: bundles.RequireMacOS, Min: file.MinOS})
		// Weak imports, which may be absent, are not among these.
		for _, symbol := range file.Undefined {
			raise(
				Floor{Type: bundles.RequireMacOS, Min: systems.MacOSSince(symbol.Name, symbol.Library), Symbol: symbol.Name},
			)
		}
	case "android":
		raise(Floor{Type: bundles.RequireAndroidAPI, Min: file.MinOS})
	}
	return floors
}

func floorOf(library, version string) (bundles.RequirementType, string) {
	// The linker adds this version to a file with packed relocations, which glibc reads from 2.36.
	if version == "GLIBC_ABI_DT_RELR" {
		return bundles.RequireGlibc, "2.36"
	}
	family, number := systems.SplitVersion(version)
	switch {
	case number == "":
		return "", ""
	case family == "GLIBC" && systems.IsLibc(systems.Glibc, library):
		return bundles.RequireGlibc, number
	case family == "GLIBCXX" && library == systems.Libstdcxx:
		return bundles.RequireLibstdcxx, number
	case family == "CXXABI" && library == systems.Libstdcxx:
		return bundles.RequireCXXABI, number
	}
	return "", ""
}

// SystemOf returns the system of a platform.
func SystemOf(platform matrix.Platform) systems.System {
	switch {
	case platform.Musl():
		return systems.Musl
	case platform.OS() == "linux":
		return systems.Glibc
	}
	return systems.System(platform.OS())
}

// BuiltFor returns the system that a file was linked for, or "" for an ELF file that names no C library.
func BuiltFor(file *binfile.File) systems.System {
	switch {
	case file.Format == binfile.PE:
		return systems.Windows
	case file.Format == binfile.MachO:
		return systems.Darwin
	case file.OS == "android":
		return systems.Android
	}
	for _, imported := range append([]binfile.Import{{Name: path.Base(file.Interpreter)}}, file.Imports...) {
		switch name := imported.Name; {
		case name == "libc.so" && len(imported.Versions) > 0:
			// Bionic has symbol versions, and musl has none.
			return systems.Android
		case name == "libc.so" || strings.HasPrefix(name, "libc.musl-") || strings.HasPrefix(name, "ld-musl-"):
			return systems.Musl
		case name != "libgcc_s.so.1" && systems.InBaseline(systems.Glibc, name):
			return systems.Glibc
		}
	}
	return ""
}

// GivenFeatures returns the CPU features that every machine with a system has, and that its compilers assume.
// system is a name such as "darwin".
func GivenFeatures(system string) []string {
	if system == string(systems.Darwin) {
		return []string{"sse4.2", "dotprod", "fp16"}
	}
	return nil
}
