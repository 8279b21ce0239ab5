package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
)

// backendName matches the stems of ggml's backends, with a CPU level or another suffix.
var backendName = regexp.MustCompile(
	`^ggml-(blas|cann|cpu|cuda|hexagon|hip|metal|musa|opencl|openvino|rpc|sycl|vulkan|webgpu|zdnn|zendnn)(-|\d|$)`)

// checkEntryPoints finds a backend that nothing links to, and that ggml cannot open at run time either.
func checkEntryPoints(s subject, out *findings) {
	imported := map[string]bool{}
	for _, file := range s.files.binaries {
		for _, name := range file.Binary.File.ImportNames() {
			imported[stem(name)] = true
		}
	}
	for _, l := range s.loaded.all {
		named := backendName.MatchString(ggmlName(l.file.Name()))
		if !named || l.File.Kind != binfile.Library || l.file.HasEntryPoint || imported[stem(l.file.Name())] {
			continue
		}
		core := s.files.coreNear(l.file, l.File)
		if core == nil || !core.OpensModules || linksTo(core, l.file) {
			continue
		}
		finding := out.flag(RuleUnloadableFile, l.file.Path, "entry-point",
			"ggml cannot use %s: it does not export ggml_backend_init, and %s is not linked to it. "+
				"Build it with -DGGML_BACKEND_DL=ON.",
			l.file.Path, core.Name())
		finding.Cause = l.file.Folder() + " entry-point"
	}
}

// linksTo also knows the names that auditwheel and delvewheel give, such as libggml-cpu-a34b3233.so. The file under the
// old name is then a spare copy.
func linksTo(importer, library *inventory.File) bool {
	return slices.ContainsFunc(importer.Binary.File.ImportNames(), func(name string) bool {
		return strings.HasPrefix(stem(name)+"-", stem(library.Name())+"-")
	})
}
