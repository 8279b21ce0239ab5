package rules

import (
	"maps"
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

func checkArchitectures(s subject, out *findings) {
	for _, folder := range byFolder(s.files.binaries) {
		for _, format := range []binfile.Format{binfile.ELF, binfile.PE, binfile.MachO} {
			files := slices.DeleteFunc(slices.Clone(folder), func(f *inventory.File) bool {
				return f.Binary.File.Format != format
			})
			checkOneArchitecture(s, out, files)
		}
	}
}

// checkOneArchitecture takes the files of one format in one folder.
func checkOneArchitecture(s subject, out *findings, files []*inventory.File) {
	usual, example := commonest(files, archsOf)
	for _, file := range files {
		binary := file.Binary.File
		if platform, stated := s.files.platformOf(file); stated {
			if binary.For(platform.Arch()) == nil || binary.Format != resolve.FormatOf(needs.SystemOf(platform)) {
				finding := out.flag(RuleMixedArchitecture, file.Path, binary.Arch, "%s is built for %s, but is shipped for %s.",
					file.Path, platformName(s.files.systemOf(file), binary), platform)
				finding.warnIf(isHelperProgram(binary, platform.OS()))
			}
			continue
		}
		// A file that breaks what its folder or package states is left to checkStatedPlatforms.
		stated := s.files.archClaimOf(file).archs
		if binary.For(usual) == nil && (len(stated) == 0 || len(stated) > 1 && hasArch(file, stated)) {
			finding := out.flag(RuleMixedArchitecture, file.Path, binary.Arch,
				"%s is built for %s, but %s beside it for %s. "+
					"One process cannot load both; give each architecture its own folder.",
				file.Path, binary.Arch, example.Name(), usual)
			finding.warnIf(binary.Kind == binfile.Program || namesItsArch(file))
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

func checkLibcs(s subject, out *findings) {
	libc := func(file *inventory.File) []string {
		if system := needs.BuiltFor(file.Binary.File); file.Binary.File.Format == binfile.ELF && system != "" {
			return []string{string(system)}
		}
		return nil
	}
	const remedy = "One process has one C library; build all files with one toolchain."
	flagged := map[*inventory.File]bool{}
	for _, folder := range byFolder(s.files.binaries) {
		usual, example := commonest(folder, libc)
		for _, file := range folder {
			own := libc(file)
			platform, claimed := s.files.platformOf(file)
			want := string(needs.SystemOf(platform))
			switch {
			// A package picks a file such as addon.musl.node by its name.
			case own == nil, !s.files.inRelease(file) && strings.Contains(file.Name(), "."+own[0]+"."):
			// A file that names only libc.so may be for either.
			case claimed && (own[0] == want || want == string(systems.Android) && own[0] == string(systems.Musl)):
			case claimed && resolve.FormatOf(needs.SystemOf(platform)) == binfile.ELF:
				flagged[file] = true
				out.flag(RuleMixedLibc, file.Path, own[0],
					"%s is built against %s, but is shipped for %s. %s", file.Path, own[0], platform, remedy)
			case !claimed && own[0] != usual:
				flagged[file] = true
				finding := out.flag(RuleMixedLibc, file.Path, own[0],
					"%s is built against %s, but %s beside it against %s. %s",
					file.Path, own[0], example.Name(), usual, remedy)
				finding.warnIf(strings.Contains(file.Name(), "musl") && !systems.IsLibc(systems.Musl, file.Name()))
			}
		}
	}
	for _, l := range s.loaded.all {
		if l.Parent == nil || flagged[l.file] || l.file.Folder() == path.Dir(l.Parent.Binary.Path) {
			continue
		}
		own := needs.BuiltFor(l.File)
		other := needs.BuiltFor(l.Parent.File)
		if own != "" && other != "" && own != other {
			out.flag(RuleMixedLibc, l.file.Path, string(own),
				"%s is built against %s, but %s, which loads it, against %s. %s",
				l.file.Path, own, l.Parent.Path, other, remedy)
		}
	}
}
