package rules

import (
	"cmp"
	"path"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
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

// assumedHost is the oldest machine that the files must work on: which libraries it has, and of what versions.
// That is the baseline, unless a file's package or index promises otherwise.
type assumedHost struct {
	files    *contents
	baseline baseline
	// onThisMachine says that nothing is assumed, since the tree is this machine's own file system.
	onThisMachine bool
}

// source says in what way a library may be left to the host of the process that root starts, or returns "".
func (h *assumedHost) source(system systems.System, root *inventory.File, name string) string {
	_, driver := vendors.DriverOf(name)
	p := h.files.packageOf(root)
	switch {
	case h.onThisMachine:
		return fromBaseline
	// An image gets only the driver from its host. musl's loader is also its C library.
	case h.files.tree.Rooted && !driver && (system != systems.Musl || !systems.InBaseline(system, name)):
		return ""
	case systems.IsLibc(system, name) && resolve.FormatOf(system) == binfile.ELF:
		// The other C library's name is a fault that mixed-libc reports.
		return fromBaseline
	case p.Managed && !driver && p.Supplier(name) != "":
		return fromDependency
	case systems.InBaseline(system, name),
		h.baseline.vcRuntime != "" && vendors.IsVCRuntime(name),
		h.baseline.libraries.Match(path.Base(name)):
		return fromBaseline
	case needs.FromHost(system, name), systems.IsInterpreter(path.Base(name)):
		return fromHost
	case p.Brings[system].Match(name), interpreterBrings(root, system).Match(name):
		return fromBaseline
	// A library that the package has itself is not its dependency's to provide.
	case p.Supplier(name) != "" && !h.files.holds(name):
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

// isShipped reports whether an import is shipped, or installed with the package, and so asks nothing of the host.
func (h *assumedHost) isShipped(l loadedLibrary, name string) bool {
	p := h.files.packageOf(l.file)
	return l.found(name) || p.Managed && p.Supplier(name) != "" && !systems.IsLibc(l.process.System, name)
}

// limit returns the highest floor that a file may have, and who says so.
// A release or a package may state a floor above the default baseline, but not above one that the caller chose.
func (h *assumedHost) limit(l loadedLibrary, kind bundles.RequirementType) (limit, by string) {
	limit = h.baseline.floors[kind]
	by = byBaseline
	lower := func(version, source string) {
		if version != "" && (limit == "" || base.CompareVersions(version, limit) < 0) {
			limit = version
			by = source
		}
	}
	p := h.files.packageOf(l.file)
	lower(p.Floors[kind], p.Promiser+" promises")
	for _, bundle := range h.files.listings[l.file.Path].bundles {
		if stated := requirement(bundle.Requires, kind).Min; stated != "" {
			lower(stated, "the index states")
		} else {
			lower(defaultFloors[kind], "the index states none and so promises")
		}
	}
	limit = cmp.Or(limit, defaultFloors[kind])
	// No host is older than the first release of its system for that CPU.
	first := systems.FirstRelease(l.process.System, l.File.Arch)
	if systemFloors[l.process.System] == kind && base.CompareVersions(first, limit) > 0 {
		limit = first
	}
	return limit, by
}

const byBaseline = "the baseline has"

// glibc returns the release of this machine's glibc, as far as its symbol versions tell.
func (h *assumedHost) glibc() string {
	newest := ""
	for _, name := range base.SystemLibraryPaths("libc.so.6", false) {
		if libc, err := h.files.tree.Open(name, false); err == nil {
			for _, version := range libc.File.Versions {
				if _, number := systems.SplitVersion(version); base.CompareVersions(number, newest) > 0 {
					newest = number
				}
			}
		}
	}
	return newest
}
