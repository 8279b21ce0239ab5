package packaging

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// PythonBrings holds the DLLs that CPython for Windows comes with.
var PythonBrings = base.ParseGlobs(`vcruntime140.dll vcruntime140_1.dll`)

// manylinuxLibraries are those beyond the baseline that auditwheel's policies leave to the host.
var manylinuxLibraries = base.ParseGlobs(
	`libz.so.1 libnsl.so.1 libatomic.so.1 libexpat.so.1 libX11.so.6 libXext.so.6 libXrender.so.1 libICE.so.6 libSM.so.6
	libglib-2.0.so.0 libgobject-2.0.so.0 libgthread-2.0.so.0`,
)

var (
	versionedTag = regexp.MustCompile(`^(manylinux|musllinux|macosx|android)_(\d+)(?:_(\d+))?_(.+)$`)
	oldTags      = strings.NewReplacer("manylinux1_", "manylinux_2_5_", "manylinux2010_", "manylinux_2_12_",
		"manylinux2014_", "manylinux_2_17_")
	requirement = regexp.MustCompile(`^[\w.-]+`)
)

func readWheel(tree *inventory.Tree, file *inventory.File) *Package {
	if !strings.HasSuffix(file.Path, ".dist-info/WHEEL") {
		return nil
	}
	p := &Package{
		Root: path.Dir(file.Folder()), Promiser: "the wheel's tag", LoadsByHand: true, Relocated: true,
		Floors: map[bundles.RequirementType]string{}, Brings: map[systems.System]base.Globs{systems.Windows: PythonBrings},
	}
	p.Name, _, _ = strings.Cut(path.Base(file.Folder()), "-")
	// delvewheel puts DLLs in NAME.libs. Older tools used NAME/.libs.
	p.LibraryFolders = p.matching(tree, "*.libs", "*/.libs")
	for _, tag := range tagsOf(file, p.Root, tree.Name) {
		for platform := range strings.SplitSeq(tag[strings.LastIndexByte(tag, '-')+1:], ".") {
			p.addTag(oldTags.Replace(platform))
		}
	}
	if glibc := p.Floors[bundles.RequireGlibc]; glibc != "" {
		host := systems.OldestWithGlibc(glibc)
		p.Floors[bundles.RequireLibstdcxx] = host.Libstdcxx
		p.Floors[bundles.RequireCXXABI] = host.CXXABI
		p.Floors[systems.RequireLibgcc] = host.Libgcc
	}
	if metadata := tree.At(path.Join(file.Folder(), "METADATA")); metadata != nil {
		headers, _, _ := strings.Cut(strings.ReplaceAll(metadata.Text, "\r", ""), "\n\n")
		for _, spec := range fields(headers, "Requires-Dist") {
			// What an extra asks for is not installed unless the user does.
			if _, marker, _ := strings.Cut(spec, ";"); !strings.Contains(marker, "extra") {
				p.Depends = append(p.Depends, requirement.FindString(spec))
			}
		}
	}
	return p
}

// tagsOf prefers the file's name, by which pip chooses, to the tags within.
func tagsOf(wheel *inventory.File, root, treeName string) []string {
	if root == "." {
		root = treeName
	}
	if name, ok := strings.CutSuffix(path.Base(root), ".whl"); ok && strings.Count(name, "-") >= 4 {
		return []string{name}
	}
	return fields(wheel.Text, "Tag")
}

func (p *Package) addTag(platform string) {
	lower := func(kind bundles.RequirementType, version string) {
		if old := p.Floors[kind]; old == "" || base.CompareVersions(version, old) < 0 {
			p.Floors[kind] = version
		}
	}
	match := versionedTag.FindStringSubmatch(platform)
	switch {
	case platform == "win32":
		p.Systems = append(p.Systems, systems.Windows)
		p.Archs = append(p.Archs, "386")
	case strings.HasPrefix(platform, "win_"):
		p.Systems = append(p.Systems, systems.Windows)
		p.Archs = append(p.Archs, ArchsIn(platform)...)
	case strings.HasPrefix(platform, "linux_"):
		p.Systems = append(p.Systems, systems.Glibc, systems.Musl)
		p.Archs = append(p.Archs, ArchsIn(platform)...)
	case match == nil:
	case match[1] == "manylinux":
		p.Systems = append(p.Systems, systems.Glibc)
		p.Brings[systems.Glibc] = manylinuxLibraries
		lower(bundles.RequireGlibc, match[2]+"."+match[3])
	case match[1] == "musllinux":
		p.Systems = append(p.Systems, systems.Musl)
		p.Brings[systems.Musl] = base.Globs{"libz.so.1"}
	case match[1] == "macosx":
		p.Systems = append(p.Systems, systems.Darwin)
		lower(bundles.RequireMacOS, match[2]+"."+match[3])
	case match[1] == "android":
		p.Systems = append(p.Systems, systems.Android)
		lower(bundles.RequireAndroidAPI, match[2])
	}
	if match != nil {
		p.Archs = append(p.Archs, ArchsIn(strings.Replace(match[4], "universal2", "x86_64.arm64", 1))...)
	}
	p.Archs = slices.Compact(slices.Sorted(slices.Values(p.Archs)))
}
