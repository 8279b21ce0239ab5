package rules

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/packaging"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// commonest returns the value that most files have, and one of those files. Of equals, the first in order wins.
func commonest(files []*inventory.File, values func(*inventory.File) []string) (value string, example *inventory.File) {
	holders := map[string][]*inventory.File{}
	for _, file := range files {
		for _, v := range values(file) {
			holders[v] = append(holders[v], file)
		}
	}
	for _, v := range slices.Sorted(maps.Keys(holders)) {
		if len(holders[v]) > len(holders[value]) {
			value = v
			example = holders[v][0]
		}
	}
	return value, example
}

func archsOf(file *inventory.File) []string {
	var archs []string
	for _, slice := range file.Binary.File.Slices() {
		archs = append(archs, slice.Arch)
	}
	return archs
}

func checkArchitectures(c *loadContext) {
	for _, folder := range byFolder(c.binaries) {
		for _, format := range []binfile.Format{binfile.ELF, binfile.PE, binfile.MachO} {
			files := slices.DeleteFunc(
				slices.Clone(folder),
				func(f *inventory.File) bool { return f.Binary.File.Format != format },
			)
			usual, example := commonest(files, archsOf)
			for _, file := range files {
				binary := file.Binary.File
				if platform, claimed := c.platformOf(file); claimed {
					if binary.For(platform.Arch()) == nil || format != resolve.FormatOf(needs.SystemOf(platform)) {
						c.flag(
							RuleMixedArchitecture,
							file.Path,
							binary.Arch,
							"%s is built for %s, but is shipped for %s.",
							file.Path,
							platformName(c.systemOf(file), binary),
							platform,
						).warnIf(isHelperProgram(binary, platform.OS()))
					}
				} else if claim := c.archClaimOf(file); binary.For(usual) == nil && (len(claim.archs) == 0 || len(claim.archs) > 1 && hasArch(file, claim.archs)) {
					c.flag(
						RuleMixedArchitecture,
						file.Path,
						binary.Arch,
						"%s is built for %s, but %s beside it for %s. One process cannot load both; give each architecture its own folder.",
						file.Path,
						binary.Arch,
						example.Name(),
						usual,
					).warnIf(
						binary.Kind == binfile.Program || namesItsArch(file),
					)
				}
			}
		}
	}
}

// isHelperProgram reports a 32-bit Windows program, which runs in a process of its own on any Windows.
func isHelperProgram(binary *binfile.File, system string) bool {
	return system == "windows" && binary.Format == binfile.PE && binary.Kind == binfile.Program && binary.Arch == "386"
}

// namesItsArch reports a file such as addon.linux-arm64.node, which its package picks by name.
func namesItsArch(file *inventory.File) bool {
	return len(packaging.ArchsIn(file.Name())) > 0 && !strings.HasPrefix(stem(file.Name()), "ggml")
}

func checkLibcs(c *loadContext) {
	libc := func(file *inventory.File) []string {
		if system := needs.BuiltFor(file.Binary.File); file.Binary.File.Format == binfile.ELF && system != "" {
			return []string{string(system)}
		}
		return nil
	}
	const remedy = "One process has one C library; build all files with one toolchain."
	flagged := map[*inventory.File]bool{}
	for _, folder := range byFolder(c.binaries) {
		usual, example := commonest(folder, libc)
		for _, file := range folder {
			own := libc(file)
			platform, claimed := c.platformOf(file)
			want := string(needs.SystemOf(platform))
			switch {
			// A package picks a file such as addon.musl.node by its name.
			case own == nil, !c.inRelease(file) && strings.Contains(file.Name(), "."+own[0]+"."):
			// A file that names only libc.so may be for either.
			case claimed && (own[0] == want || want == string(systems.Android) && own[0] == string(systems.Musl)):
			case claimed && resolve.FormatOf(needs.SystemOf(platform)) == binfile.ELF:
				flagged[file] = true
				c.flag(RuleMixedLibc, file.Path, own[0], "%s is built against %s, but is shipped for %s. %s",
					file.Path, own[0], platform, remedy)
			case !claimed && own[0] != usual:
				flagged[file] = true
				c.flag(RuleMixedLibc, file.Path, own[0], "%s is built against %s, but %s beside it against %s. %s",
					file.Path, own[0], example.Name(), usual, remedy).
					warnIf(
						strings.Contains(file.Name(), "musl") && !systems.IsLibc(systems.Musl, file.Name()),
					)
			}
		}
	}
	for _, l := range c.loads {
		if l.Parent == nil || flagged[l.file] || l.file.Folder() == path.Dir(l.Parent.Binary.Path) {
			continue
		}
		if own, other := needs.BuiltFor(l.File), needs.BuiltFor(l.Parent.File); own != "" && other != "" && own != other {
			c.flag(
				RuleMixedLibc,
				l.file.Path,
				string(own),
				"%s is built against %s, but %s, which loads it, against %s. %s",
				l.file.Path,
				own,
				l.Parent.Path,
				other,
				remedy,
			)
		}
	}
}

var ggmlVersioned = regexp.MustCompile(`^libggml(?:-[a-z0-9_-]+)?\.(?:so\.([0-9.]+)|([0-9.]+)\.dylib)$`)

// ggmlVersion returns the version in a name such as libggml-base.so.0.9.4, or "".
func ggmlVersion(name string) string {
	if match := ggmlVersioned.FindStringSubmatch(path.Base(name)); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// ggmlVersionsOf returns all that a file says of the ggml that it is part of or was linked against, the most exact first.
func ggmlVersionsOf(file *inventory.File) []string {
	versions := []string{file.GGMLVersion, ggmlVersion(file.Name()), ggmlVersion(file.Binary.File.Name)}
	for _, imported := range file.Binary.File.Imports {
		versions = append(versions, ggmlVersion(imported.Name))
	}
	return slices.DeleteFunc(versions, func(version string) bool { return version == "" })
}

// agree reports whether two versions are the same as far as both go.
func agree(a, b string) bool {
	return strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".")
}

func checkGGMLVersions(c *loadContext) {
	for _, folder := range byFolder(c.binaries) {
		// ggml-base is the measure, as every other file is built against it.
		slices.SortStableFunc(folder, func(a, b *inventory.File) int {
			return rank(stem(a.Name()) != "ggml-base") - rank(stem(b.Name()) != "ggml-base")
		})
		var want, source string
		for _, file := range folder {
			versions := ggmlVersionsOf(file)
			// A core with a product's prefix is meant to lie beside another ggml.
			if name := ggmlName(file.Name()); len(versions) == 0 || name != "" && name != stem(file.Name()) {
				continue
			}
			if want == "" || agree(want, versions[0]) && len(versions[0]) > len(want) {
				want = versions[0]
				source = file.Name() + " beside it is of"
			}
			if i := slices.IndexFunc(versions, func(version string) bool { return !agree(version, want) }); i >= 0 {
				c.flag(
					RuleMixedGGML,
					file.Path,
					versions[i],
					"%s is of ggml %s, but %s ggml %s. Their structures differ; ship the files of one build only.",
					file.Path,
					versions[i],
					source,
					want,
				)
			}
		}
	}
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}
