package rules

import (
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// checkMapping makes the tests that each system's loader makes of a file once it has found it.
func checkMapping(s subject, out *findings) {
	for _, l := range s.loaded.all {
		if l.file.Origin == inventory.Around && s.files.tree.Rooted && !s.host.onThisMachine {
			continue
		}
		if l.File.Malformed != "" && l.process.System != systems.Musl {
			out.refuse(l, "header", "%s", l.File.Malformed+". Link it again, and check the tools that change it afterwards")
		}
		switch l.process.System {
		case systems.Glibc:
			checkELF(s, out, l)
			checkGlibc(s, out, l)
		case systems.Musl:
			checkELF(s, out, l)
			checkMusl(out, l)
		case systems.Android:
			checkELF(s, out, l)
			checkBionic(s, out, l)
		case systems.Darwin:
			checkDyld(s, out, l)
		case systems.Windows:
			checkWindows(out, l)
		}
	}
}

func checkELF(s subject, out *findings, l loadedLibrary) {
	checkPageSize(s, out, l)
	// Rooted trees are whole systems, which may keep their loader anywhere.
	if interpreter := l.File.Interpreter; interpreter != "" && l.File.Kind == binfile.Program {
		_, err := s.files.tree.Find(interpreter, false)
		usual := slices.Contains([]string{"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/system/bin"}, path.Dir(interpreter))
		if s.files.tree.Rooted && err != nil || !s.files.tree.Rooted && !usual {
			finding := out.refuse(l, "interpreter",
				"it names the loader %s, which the host does not have. Link it for the system's own", interpreter)
			finding.warnIf(!s.files.tree.Rooted && s.files.packageOf(l.file).Managed)
		}
	}
}
