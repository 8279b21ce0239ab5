package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// runtimeAdvice names what a missing vendor library would need in turn, so that nobody learns the list one
// run at a time.
// If `import` can gather all that, it adds the command.
func runtimeAdvice(s subject, l loadedLibrary, missing string) string {
	missing = path.Base(missing)
	var text string
	if rest := slices.DeleteFunc(vendors.Closure(missing), s.files.holds); len(rest) > 0 {
		text = " It needs these in turn, which are missing too: " + strings.Join(rest, ", ") + "."
	}
	platform := matrix.Platform(platformName(l.process.System, l.File))
	vendor, _ := vendors.GatheredBy(platform, missing)
	if vendor == "" || s.files.input == "" || s.files.inRelease(l.file) ||
		!slices.Contains(matrix.Platforms(), platform) {
		return text
	}
	module, backend := importableModule(s, l, vendor.Family())
	if backend == "" {
		return text
	}
	unlocked, importable := unlockedNeeds(s, module, platform, backend)
	if !importable {
		return text
	}
	command := []string{"ggmlpack", "import", s.files.input, "--cell", string(platform) + "/" + string(backend)}
	if s.files.hasTwin(module) {
		command = append(command, "--folder", module.file.Folder())
	}
	if len(unlocked) == 0 {
		return text + " `" + proc.Quote(command...) + "` gathers the whole runtime."
	}
	return fmt.Sprintf("%s `%s --sdk SDK` gathers the whole runtime, where SDK is a folder or a wheel that has %s.",
		text, proc.Quote(command...), some(unlocked))
}

// importableModule returns a library that `import` would take for a backend of the family, preferably one beside l.
// The library's own imports tell the backend: a missing libnccl does not say which CUDA it is for.
func importableModule(s subject, l loadedLibrary, family string) (module loadedLibrary, backend matrix.Backend) {
	for _, other := range s.loaded.all {
		if !loadsWith(other.file, l.File) || !s.files.isImportable(other.file) {
			continue
		}
		found := vendors.BackendOf(other.File.ImportNames())
		if found.Family() == family && (backend == "" || other.file.Folder() == l.file.Folder()) {
			module = other
			backend = found
		}
	}
	return module, backend
}

// isImportable reports a library with ggml's code, or the only library in its folder, which `import` takes on trust.
func (c *contents) isImportable(file *inventory.File) bool {
	isOwnLibrary := func(f *inventory.File) bool {
		_, fromVendor := vendors.PackageOf(f.Name())
		return f.Origin == inventory.Own && !fromVendor && f.Binary.File.Kind == binfile.Library
	}
	// `import` does not look into an archive that lies within its input.
	for folder := file.Folder(); folder != path.Dir(folder); folder = path.Dir(folder) {
		if c.tree.At(folder) != nil {
			return false
		}
	}
	if !isOwnLibrary(file) {
		return false
	}
	return file.Code != nil ||
		!slices.ContainsFunc(c.binaries, func(other *inventory.File) bool { return other != file && isOwnLibrary(other) })
}

// hasTwin reports whether another folder has a build of the same library, or of the same core.
func (c *contents) hasTwin(module loadedLibrary) bool {
	return slices.ContainsFunc(c.libraries().byFolder[module.file.Folder()], func(file *inventory.File) bool {
		return file.Code != nil &&
			slices.ContainsFunc(c.libraries().byStem[looseStem(file.Name())], func(other *inventory.File) bool {
				return other.Origin == inventory.Own && other.Folder() != file.Folder() && loadsWith(other, module.File)
			})
	})
}

// unlockedNeeds returns the libraries that a module lacks and that `import` cannot fetch.
// A module that lacks ggml's own libraries cannot be imported as it is.
func unlockedNeeds(
	s subject,
	module loadedLibrary,
	platform matrix.Platform,
	backend matrix.Backend,
) (unlocked []string, importable bool) {
	for _, need := range module.Closure() {
		name := path.Base(need.Name)
		fromCompanion := need.Library != nil && s.files.tree.At(need.Library.Binary.Path).Origin == inventory.Companion
		leftToDependency := need.Host && s.host.source(module.process.System, module.root, need.Name) == fromDependency
		if need.Weak || !need.Missing() && !fromCompanion && !leftToDependency || s.files.holds(name) {
			continue
		}
		_, known := vendors.PackageOf(name)
		vendor, _ := vendors.GatheredBy(platform, name)
		switch {
		case ggmlName(name) != "" || vendors.NotRedistributable(name) != "":
			return nil, false
		// The remaining known libraries are compilers' runtimes, which are locked.
		case known && vendor == "":
		case !vendors.IsLocked(platform, backend, module.File.ImportNames(), name):
			unlocked = append(unlocked, name)
		}
	}
	return distinct(unlocked), true
}
