package packaging

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack/heavy"
)

var (
	// A dependency reads "libc6 (>= 2.34)" in a deb, and "__glibc >=2.17,<3" in a conda package.
	dependency   = regexp.MustCompile(`^\s*([\w.+-]+)(?::\w+)?\s*\(?(?:>[=>]\s*([0-9.]*[0-9]))?`)
	glibcVersion = regexp.MustCompile(`^lib\w+\.so\.\d+\(GLIBC_([0-9.]+)\)`)

	hostPackages = map[string]bundles.RequirementType{
		"libc6":   bundles.RequireGlibc,
		"__glibc": bundles.RequireGlibc,
		"__osx":   bundles.RequireMacOS,
	}
	condaSystems = map[string]systems.System{"linux": systems.Glibc, "win": systems.Windows, "osx": systems.Darwin}
)

func newManaged(root string) *Package {
	return &Package{Root: root, Promiser: "the package", Managed: true, Floors: map[bundles.RequirementType]string{}}
}

func (p *Package) raise(kind bundles.RequirementType, version string) {
	if base.CompareVersions(version, p.Floors[kind]) > 0 {
		p.Floors[kind] = version
	}
}

func (p *Package) addDependency(spec string) {
	match := dependency.FindStringSubmatch(spec)
	switch {
	case match == nil:
	case hostPackages[match[1]] != "":
		p.raise(hostPackages[match[1]], match[2])
	// In conda, a name with two underscores stands for a property of the host.
	case !strings.HasPrefix(match[1], "__"):
		p.Depends = append(p.Depends, match[1])
	}
}

func readConda(_ *inventory.Tree, file *inventory.File) *Package {
	root, ok := rootOf(file, "info/index.json")
	var index struct {
		Subdir  string
		Depends []string
	}
	if !ok || json.Unmarshal([]byte(file.Text), &index) != nil {
		return nil
	}
	p := newManaged(root)
	p.Relocated = true
	p.LibraryFolders = p.folders(".", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin")
	if system, arch, _ := strings.Cut(index.Subdir, "-"); condaSystems[system] != "" {
		p.Systems = []systems.System{condaSystems[system]}
		p.Archs = ArchsIn(map[string]string{"64": "x64", "32": "x86"}[arch] + " " + arch)
	}
	for _, spec := range index.Depends {
		p.addDependency(spec)
	}
	return p
}

func readDeb(tree *inventory.Tree, file *inventory.File) *Package {
	root, ok := rootOf(file, heavy.DebControl+"/control")
	if !ok {
		return nil
	}
	p := newSystemPackage(tree, root, file.Text)
	for _, list := range append(fields(file.Text, "Depends"), fields(file.Text, "Pre-Depends")...) {
		for spec := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '|' }) {
			p.addDependency(spec)
		}
	}
	return p
}

func readRPM(tree *inventory.Tree, file *inventory.File) *Package {
	root, ok := rootOf(file, heavy.RPMInfo)
	if !ok {
		return nil
	}
	p := newSystemPackage(tree, root, file.Text)
	for _, spec := range fields(file.Text, "Requires") {
		if match := glibcVersion.FindStringSubmatch(spec); match != nil {
			p.raise(bundles.RequireGlibc, match[1])
			continue
		}
		name := dependency.FindStringSubmatch(spec)
		if name != nil && name[1] != "rpmlib" && name[1] != "rtld" && !systems.IsLibc(systems.Glibc, name[1]) {
			p.Depends = append(p.Depends, name[1])
		}
	}
	return p
}

func newSystemPackage(tree *inventory.Tree, root, info string) *Package {
	p := newManaged(root)
	p.AtRoot = true
	p.Archs = ArchsIn(strings.Join(fields(info, "Architecture"), " "))
	p.LibraryFolders = SystemFolders(tree, root)
	return p
}

// SystemFolders returns where the loader of a Linux system at root looks last: the folders of ld.so.conf, and its own.
func SystemFolders(tree *inventory.Tree, root string) []string {
	p := Package{Root: root}
	var folders []string
	for _, file := range append(tree.In(p.folders("etc/ld.so.conf.d")[0]), tree.At(p.folders("etc/ld.so.conf")[0])) {
		if file == nil {
			continue
		}
		for word := range strings.FieldsSeq(file.Text) {
			if strings.HasPrefix(word, "/") && !strings.Contains(word, "*") {
				folders = append(folders, p.folders(word)...)
			}
		}
	}
	folders = append(folders, p.matching(tree, "lib/*-linux-*", "usr/lib/*-linux-*")...)
	return append(folders, p.folders("lib64", "usr/lib64", "lib", "usr/local/lib", "usr/lib")...)
}
