package rules

import (
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
)

// checkShaders looks for the shaders of a Metal backend that was built without GGML_METAL_EMBED_LIBRARY.
func checkShaders(s subject, out *findings) {
	const compiled = "default.metallib"
	isShader := func(f *inventory.File) bool { return f.Name() == compiled || path.Ext(f.Path) == ".metal" }
	for _, l := range s.loaded.all {
		if !l.file.OpensShaders {
			continue
		}
		// ggml asks the bundle that holds the library, which in a framework or an app keeps such files in Resources.
		var places []*inventory.File
		for _, folder := range []string{".", "Resources", "../Resources"} {
			folder = path.Join(l.file.Folder(), folder)
			places = slices.Concat(places, s.files.tree.In(folder), s.files.tree.In(path.Join(folder, "kernels")))
		}
		if slices.ContainsFunc(places, isShader) {
			continue
		}
		// It also looks beside the program, and where GGML_METAL_PATH_RESOURCES says.
		hint := "Ship it beside the library, or build with GGML_METAL_EMBED_LIBRARY=ON."
		elsewhere := slices.IndexFunc(s.files.own, isShader)
		if elsewhere >= 0 {
			hint = s.files.own[elsewhere].Path + " is found only beside the program, or through GGML_METAL_PATH_RESOURCES."
		}
		finding := out.flag(RuleMissingRuntimeFile, l.file.Path, compiled,
			"%s has no embedded shaders, and neither %s nor their .metal sources lie beside it. "+
				"Without them, Metal does not start. %s",
			l.file.Path, compiled, hint)
		finding.warnIf(elsewhere >= 0)
	}
}
