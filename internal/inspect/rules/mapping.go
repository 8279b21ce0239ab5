package rules

import (
	"fmt"
	"path"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// checkMapping makes the tests that each system's loader makes of a file once it has found it.
func checkMapping(c *loadContext) {
	for _, l := range c.loads {
		if l.file.Origin == inventory.Around && c.tree.Rooted && !c.onThisMachine {
			continue
		}
		if l.File.Malformed != "" && l.process.System != systems.Musl {
			c.refuse(l, "header", "%s", l.File.Malformed+". Link it again, and check the tools that change it afterwards")
		}
		switch l.process.System {
		case systems.Glibc:
			c.checkELF(l)
			c.checkGlibc(l)
		case systems.Musl:
			c.checkELF(l)
			c.checkMusl(l)
		case systems.Android:
			c.checkELF(l)
			c.checkBionic(l)
		case systems.Darwin:
			c.checkDyld(l)
		case systems.Windows:
			c.checkWindows(l)
		}
	}
}

// refuse records that the system's loader turns a file away. name is a stable word for the test that fails.
func (c *loadContext) refuse(l loadedLibrary, name, format string, args ...any) *Finding {
	loader := map[systems.System]string{
		systems.Android: "Android",
		systems.Darwin:  "macOS",
		systems.Windows: "Windows",
		systems.Glibc:   "glibc",
		systems.Musl:    "musl",
	}
	return c.flag(RuleUnloadableFile, l.file.Path, name, "%s cannot load %s: %s.",
		loader[l.process.System], l.file.Path, fmt.Sprintf(format, args...))
}

// inRelease reports a file that an index lists. A fault that stops only some hosts is a warning there:
// the loader finds out by its trial, and goes on to the next backend.
func (c *loadContext) inRelease(file *inventory.File) bool {
	_, listed := c.listings[file.Path]
	return listed
}

func (c *loadContext) checkELF(l loadedLibrary) {
	c.checkPageSize(l)
	// Rooted trees are whole systems, which may keep their loader anywhere.
	if interpreter := l.File.Interpreter; interpreter != "" && l.File.Kind == binfile.Program {
		_, err := c.tree.Find(interpreter, false)
		usual := slices.Contains([]string{"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/system/bin"}, path.Dir(interpreter))
		if c.tree.Rooted && err != nil || !c.tree.Rooted && !usual {
			c.refuse(
				l,
				"interpreter",
				"it names the loader %s, which the host does not have. Link it for the system's own",
				interpreter,
			).warnIf(
				!c.tree.Rooted && c.packageOf(l.file).Managed,
			)
		}
	}
}
