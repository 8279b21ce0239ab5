package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/packaging"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// archClaim is what a folder's name, a package or an archive's name says of the architectures within.
type archClaim struct {
	archs []string
	by    string
	// whole is set on a claim for all of the input, in which files for other machines may lie unused.
	whole bool
}

func (c *contents) archClaimOf(file *inventory.File) archClaim {
	p := c.packageOf(file)
	// A cross compiler's package has its own files in folders named after the target.
	if p.Managed && hasArch(file, p.Archs) {
		return archClaim{}
	}
	for folder := file.Folder(); folder != path.Dir(folder); folder = path.Dir(folder) {
		if folder == p.Root && len(p.Archs) > 0 {
			break
		}
		// A folder named just "arm" often holds the whole family.
		if archs := packaging.ArchsIn(path.Base(folder)); len(archs) > 0 && !strings.EqualFold(path.Base(folder), "arm") {
			return archClaim{archs: archs, by: "its folder " + path.Base(folder)}
		}
	}
	if len(p.Archs) > 0 {
		return archClaim{p.Archs, p.Promiser, true}
	}
	return archClaim{packaging.ArchsIn(c.tree.Name), "the name " + c.tree.Name, true}
}

func hasArch(file *inventory.File, archs []string) bool {
	return slices.ContainsFunc(archs, func(arch string) bool { return file.Binary.File.For(arch) != nil })
}

// checkStatedPlatforms holds files to the architecture and system that their folder or package states.
func checkStatedPlatforms(s subject, out *findings) {
	served := map[*packaging.Package]bool{}
	for _, file := range s.files.binaries {
		p := s.files.packageOf(file)
		claim := s.files.archClaimOf(file)
		served[p] = served[p] || hasFormat(file, p.Systems) && (len(claim.archs) == 0 || hasArch(file, claim.archs))
	}
	for _, file := range s.files.binaries {
		if _, exact := s.files.platformOf(file); exact {
			continue
		}
		binary := file.Binary.File
		p := s.files.packageOf(file)
		claim := s.files.archClaimOf(file)
		built := platformName(s.files.systemOf(file), binary)
		switch system := needs.BuiltFor(binary); {
		case !hasFormat(file, p.Systems):
			finding := out.flag(RuleMixedArchitecture, file.Path, binary.Arch,
				"%s is built for %s, but %s promises %s.", file.Path, built, p.Promiser, p.Systems[0])
			finding.warnIf(served[p])
		case len(claim.archs) > 0 && !hasArch(file, claim.archs):
			spare := binary.Kind == binfile.Program || namesItsArch(file) || claim.whole && p.Managed ||
				isEmulationHelper(file, claim.archs)
			finding := out.flag(RuleMixedArchitecture, file.Path, binary.Arch,
				"%s is built for %s, but %s promises %s.", file.Path, built, claim.by, archNames(claim.archs))
			finding.warnIf(spare && served[p])
		// Python must open an extension on either CPU. A library may serve just one.
		case claim.whole && binary.Format == binfile.MachO && len(p.Archs) > 1 && !namesItsArch(file) &&
			slices.ContainsFunc(p.Archs, func(arch string) bool { return binary.For(arch) == nil }):
			finding := out.flag(RuleMixedArchitecture, file.Path, binary.Arch,
				"%s is built only for %s, but %s promises %s. Join the builds with lipo.",
				file.Path, built, claim.by, archNames(claim.archs))
			finding.warnIf(!binary.Bundle)
		case system == "" || len(p.Systems) == 0:
		// A file that names only libc.so may be for musl or for Android.
		case system == systems.Musl && p.Systems[0] == systems.Android:
		case !slices.Contains(p.Systems, system):
			finding := out.flag(RuleMixedLibc, file.Path, string(system),
				"%s is built against %s, but %s promises %s. Build it on that system.",
				file.Path, system, p.Promiser, p.Systems[0])
			finding.warnIf(p.Managed || strings.Contains(file.Name(), "musl"))
		}
	}
}

func hasFormat(file *inventory.File, offered []systems.System) bool {
	return len(offered) == 0 ||
		slices.ContainsFunc(offered, func(system systems.System) bool {
			return resolve.FormatOf(system) == file.Binary.File.Format
		})
}

// isEmulationHelper reports the one DLL of Microsoft's Arm64 runtime that has an x64 header, as only
// emulated code loads it.
func isEmulationHelper(file *inventory.File, archs []string) bool {
	return strings.EqualFold(file.Name(), "vcruntime140_1.dll") && slices.Contains(archs, "arm64")
}

func archNames(archs []string) string {
	var names []string
	for _, arch := range archs {
		names = append(names, archName(arch))
	}
	return strings.Join(names, " and ")
}
