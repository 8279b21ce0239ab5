package packaging

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// NodeBrings holds the libraries that Node.js for Linux imports itself, on musl too.
var NodeBrings = base.Globs{systems.Libstdcxx, "libgcc_s.so.1"}

func readNPM(_ *inventory.Tree, file *inventory.File) *Package {
	root, ok := rootOf(file, "package.json")
	var manifest struct {
		Name          string
		OS, CPU, Libc []string
		// Packages for one platform often list each other as optional.
		Dependencies, OptionalDependencies, PeerDependencies map[string]string
	}
	if !ok || json.Unmarshal([]byte(file.Text), &manifest) != nil || manifest.Name == "" {
		return nil
	}
	p := &Package{
		Root:        root,
		Name:        manifest.Name,
		Promiser:    "package.json",
		LoadsByHand: true,
		Brings:      map[systems.System]base.Globs{systems.Musl: NodeBrings},
	}
	lists := []map[string]string{manifest.Dependencies, manifest.OptionalDependencies, manifest.PeerDependencies}
	for _, list := range lists {
		p.Depends = append(p.Depends, slices.Sorted(maps.Keys(list))...)
	}
	// A package for several CPUs picks among its files itself.
	if len(manifest.CPU) == 1 && manifest.CPU[0] != "" && manifest.CPU[0][0] != '!' {
		p.Archs = ArchsIn(manifest.CPU[0])
	}
	if slices.Equal(manifest.OS, []string{"linux"}) && len(manifest.Libc) == 1 &&
		slices.Contains([]string{"glibc", "musl"}, manifest.Libc[0]) {
		p.Systems = []systems.System{systems.System(manifest.Libc[0])}
	}
	return p
}

// javaBrings holds the DLLs that lie beside java.exe.
var javaBrings = base.ParseGlobs(`vcruntime140.dll vcruntime140_1.dll msvcp140.dll`)

func readJar(tree *inventory.Tree, file *inventory.File) *Package {
	root, ok := rootOf(file, "META-INF/MANIFEST.MF")
	p := &Package{Root: root, LoadsByHand: true}
	// An apk has such a manifest too.
	if !ok || tree.At(p.folders(androidManifest)[0]) != nil {
		return nil
	}
	p.Brings = map[systems.System]base.Globs{systems.Windows: javaBrings}
	p.addMavenDependencies(tree)
	return p
}

const androidManifest = "AndroidManifest.xml"

var minSDK = regexp.MustCompile(`android:minSdkVersion="(\d+)"`)

// readAndroid reads an aar or an apk. The manifest of an apk is compiled, and is not read.
func readAndroid(tree *inventory.Tree, file *inventory.File) *Package {
	root, ok := rootOf(file, androidManifest)
	if !ok {
		return nil
	}
	p := &Package{Root: root, Promiser: "minSdkVersion", Systems: []systems.System{systems.Android}}
	p.LibraryFolders = p.matching(tree, "jni/*", "lib/*")
	if match := minSDK.FindStringSubmatch(file.Text); match != nil {
		p.Floors = map[bundles.RequirementType]string{bundles.RequireAndroidAPI: match[1]}
	}
	return p
}
