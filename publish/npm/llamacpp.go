package npm

import (
	"context"
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

const (
	binding      = "node-llama-cpp"
	bindingScope = "@" + binding + "/"
)

// gpuTypes are the values of node-llama-cpp's option "gpu" on Linux, with "" for false. It has a folder for each, and
// refuses one whose devices are of another type. So each folder offers only the backends of its type.
var gpuTypes = []string{"", "vulkan", "cuda"}

// gpuTypeOf tells what the addon calls a backend's devices. It has no name for those of SYCL and others.
func gpuTypeOf(b matrix.Backend) string {
	switch b.Family() {
	case "cuda", "hip":
		return "cuda"
	case "vulkan":
		return "vulkan"
	}
	return ""
}

// addNodeLlamaCpp adds the packages that an application puts in place of node-llama-cpp's own, through "overrides".
func (p *plan) addNodeLlamaCpp(ctx context.Context, folders []pkgfile.Folder) error {
	overrides := map[string]string{}
	progress := ui.New(p.rel.Log)
	for _, folder := range folders {
		platform := folder.Core.Platform
		if platform.OS() != "linux" || platform.Musl() {
			progress.Printf("%s keeps its own binaries on %s; the layout is for Linux with glibc", binding, platform)
			continue
		}
		if folder.SelfContained() {
			return fault.Inputf("%s has a library that holds all of ggml, and %s needs a core with modules; "+
				"pack it without the layout", p.rel.Dir, binding)
		}
		if !folder.HasChooser() {
			return fault.Inputf("the layout for %s needs the chooser; build with `chooser: true`", binding)
		}
		theirs, err := p.fetchAddon(ctx, folder)
		if err != nil {
			return err
		}
		if platform == matrix.LinuxX64 {
			// node-llama-cpp would prefer its own GPU builds to ours. It finds no binaries in the main package.
			for _, gpu := range []string{"cuda", "cuda-ext", "vulkan"} {
				overrides[bindingScope+string(platform)+"-"+gpu] = "npm:" + p.Name + "@" + p.version
			}
		}
		for _, gpu := range gpuTypes {
			if err := p.addGPUType(ctx, overrides, folder, theirs, gpu); err != nil {
				return err
			}
		}
	}
	if len(overrides) == 0 {
		return fault.Inputf("%s has no bundle for Linux with glibc, which the layout for %s needs", p.rel.Dir, binding)
	}
	progress.Printf("An application of %s %s adds this to its package.json:\n\"overrides\": %s",
		binding, p.NodeLlamaCpp, marshal(overrides))
	return nil
}

func (p *plan) addGPUType(
	ctx context.Context,
	overrides map[string]string,
	folder pkgfile.Folder,
	theirs *addon,
	gpu string,
) error {
	backends := slices.DeleteFunc(
		p.backendsOf(folder),
		func(b backend) bool { return gpuTypeOf(b.bundle.Backend) != gpu },
	)
	platform := folder.Core.Platform
	folderName := string(platform)
	if gpu != "" {
		if len(backends) == 0 {
			return nil
		}
		folderName += "-" + gpu
	}
	// Only on x64 has each type a package of its own.
	replaced := string(platform)
	if platform == matrix.LinuxX64 {
		replaced = folderName
	}
	pkg := p.named(p.nameOf(binding, replaced), platform)
	overrides[bindingScope+replaced] = "npm:" + pkg.Name + "@" + pkg.Version
	if pkg.Main == "" {
		pkg.Main = "index.js"
		pkg.PeerDependencies = map[string]string{binding: p.NodeLlamaCpp}
		pkg.generate(pkg.Main, bundles.RoleData, source("binaries.js"))
		pkg.generate("licenses/"+binding+"/LICENSE", bundles.RoleLicense, theirs.license)
	}
	dir := path.Join("bins", folderName)
	if err := p.addFolder(ctx, pkg, dir, folder, backends); err != nil {
		return err
	}
	for _, file := range theirs.binaries {
		pkg.generate(path.Join(dir, file.name), bundles.RoleLibrary, file.data)
	}
	pkg.generate(path.Join(dir, metadataFile), bundles.RoleData, theirs.metadataFor(gpu))
	for _, name := range theirs.ggmlImports() {
		if _, taken := pkg.find(path.Join(dir, name)); !taken {
			// libggml needs ggml-base, so it answers for both.
			forwarder := pkgfile.Forwarder(platforms.Of(platform).Arch, folder.Library())
			pkg.generate(path.Join(dir, name), bundles.RoleLibrary, forwarder)
		}
	}
	return nil
}
