package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// openMPRuntime also matches the names that auditwheel and delvewheel give, such as libgomp-a34b3233.so.1.
var openMPRuntime = regexp.MustCompile(`(?i)^(libomp|libiomp5|libgomp|vcomp)(md|140d?)?[-.]`)

// checkOpenMP finds two OpenMP runtimes in one process.
// The ggml modules of a folder share one, though each is judged alone.
func checkOpenMP(s subject, out *findings) {
	type use struct {
		by            loadedLibrary
		name, runtime string
	}
	first := map[any][]use{}
	for _, l := range s.loaded.all {
		var process any = l.process
		if l.root.Code != nil && !l.AtStart {
			process = [3]string{l.root.Folder(), string(l.process.System), l.File.Arch}
		}
		for _, need := range l.Needs {
			next := use{l, path.Base(need.Name), strings.ToLower(need.Name)}
			if need.Library != nil {
				// conda makes libgomp a link to libomp.
				next.name = path.Base(need.Library.Binary.Path)
				next.runtime = need.Library.Binary.Path
			}
			if !openMPRuntime.MatchString(next.name) ||
				slices.ContainsFunc(first[process], func(u use) bool { return u.runtime == next.runtime }) {
				continue
			}
			for _, other := range first[process] {
				aborts := isLLVMOpenMP(other.name) && isLLVMOpenMP(next.name)
				effect := "Each starts its own threads, which then compete for the cores."
				if aborts {
					effect = "The second to start aborts the process (OMP: Error #15)."
				}
				// A vendor's library leaves no choice of its runtime.
				if aborts || !s.files.inRelease(l.file) {
					finding := out.flag(RuleMixedOpenMP, l.file.Path, next.name,
						"%s loads %s, and %s loads %s into the same process. %s Build all with one OpenMP runtime.",
						other.by.file.Path, other.name, l.file.Path, next.name, effect)
					finding.warnIf(!aborts || s.files.inRelease(l.file))
				}
			}
			first[process] = append(first[process], next)
		}
	}
}

// isLLVMOpenMP reports LLVM's runtime or Intel's, from which it comes.
func isLLVMOpenMP(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "libomp") || strings.HasPrefix(name, "libiomp")
}
