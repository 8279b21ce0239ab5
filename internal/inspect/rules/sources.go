package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/packaging"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// The sources of an import.
const (
	fromBundle     = "bundle"
	fromCompanion  = "companion"
	fromBaseline   = "baseline"
	fromHost       = "host"
	fromDependency = "dependency"
	fromNowhere    = "missing"
)

// hostSource says in what way a library may be left to the host of the process that root starts, or returns "".
func (c *loadContext) hostSource(system systems.System, root *inventory.File, name string) string {
	_, driver := vendors.DriverOf(name)
	p := c.packageOf(root)
	switch {
	case c.onThisMachine:
		return fromBaseline
	// An image gets only the driver from its host. musl's loader is also its C library.
	case c.tree.Rooted && !driver && (system != systems.Musl || !systems.InBaseline(system, name)):
		return ""
	case systems.IsLibc(system, name) && resolve.FormatOf(system) == binfile.ELF:
		// The other C library's name is a fault that mixed-libc reports.
		return fromBaseline
	case p.Managed && !driver && p.Supplier(name) != "":
		return fromDependency
	case systems.InBaseline(system, name),
		c.baseline.vcRuntime != "" && vendors.IsVCRuntime(name),
		c.baseline.libraries.Match(path.Base(name)):
		return fromBaseline
	case needs.FromHost(system, name), systems.IsInterpreter(path.Base(name)):
		return fromHost
	case p.Brings[system].Match(name), interpreterBrings(root, system).Match(name):
		return fromBaseline
	// A library that the package has itself is not its dependency's to provide.
	case p.Supplier(name) != "" && !c.holds(name):
		return fromDependency
	}
	return ""
}

// interpreterBrings knows an extension by its name, also outside its package.
func interpreterBrings(extension *inventory.File, system systems.System) base.Globs {
	switch ending := strings.ToLower(path.Ext(extension.Path)); {
	case ending == ".pyd":
		return packaging.PythonBrings
	case ending == ".node" && system == systems.Musl:
		return packaging.NodeBrings
	}
	return nil
}

func (c *loadContext) holds(library string) bool {
	return slices.ContainsFunc(c.libraries().byStem[looseStem(library)], func(f *inventory.File) bool {
		return f.Origin == inventory.Own && strings.EqualFold(f.Name(), path.Base(library))
	})
}

// comesWith reports whether an import is shipped, or installed with the package, and so asks nothing of the host.
func (c *loadContext) comesWith(l loadedLibrary, name string) bool {
	p := c.packageOf(l.file)
	return l.found(name) || p.Managed && p.Supplier(name) != "" && !systems.IsLibc(l.process.System, name)
}
