// Package collect gathers a vendor's runtime from its SDK: the libraries that a module imports, those that they import
// or open at run time, their data and their licences. It reads the SDK only, on any host.
package collect

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Request says what to gather and from where.
type Request struct {
	Platform matrix.Platform
	// SDK holds the only folders that are searched, best first.
	SDK []string
	// Distribution holds this machine's library folders, if the SDK was installed on it. They serve only for zlib and the
	// few other libraries that the vendor's packages depend on.
	Distribution []string
	// Importer names the module, and Imports holds the names, or globs for the names, that it imports.
	Importer string
	Imports  []string
	// Calls holds its undefined symbols, once it is built.
	Calls []binfile.Symbol
	// Provided names the libraries that other parts of the bundle hold.
	Provided []string
	// ProvidedTerms names, in SPDX's notation, the licences whose texts those parts hold.
	ProvidedTerms string
	// GPUTargets are the module's, such as "gfx1100". Data for any other is left out.
	GPUTargets []string
}

// Runtime is what was gathered. It is empty for a module that needs nothing of the SDK.
type Runtime struct {
	// Files are laid out for one flat folder, each library after those that it imports.
	Files      []release.Input
	Components []bundles.Component
	// Unreachable holds the paths of the libraries that their own users do not look for in that folder.
	// Vendor files must stay unmodified, so the module has to import these itself.
	Unreachable []string
	Warnings    []string

	// edits holds, by library, what [Runtime.Relocate] changes.
	edits map[string][]edit
}

// MissingError tells of the files that the SDK lacks.
type MissingError struct {
	Names []string
	sdk   []string
	lines []string
}

func (e *MissingError) Error() string {
	return strings.Join(e.lines, "\n") + "\nlooked in " + strings.Join(e.sdk, ", ")
}

type gathering struct {
	Runtime
	request Request
	system  systems.System
	sdk     *sdk
	owners  owners
	// headers holds each file that was looked at, or nil if the platform cannot load it.
	headers        map[string]*binfile.File
	refused        []string
	taken          map[string]*library
	order          []*library
	missing        MissingError
	data, licenses []release.Input
}

// library is one library of the SDK, under the name that it is asked for by.
type library struct {
	name, found string
	file        *binfile.File
	// chain leads from the module to this library.
	chain string
}

// Gather returns the runtime. Its error names every file that could not be found.
func Gather(request Request) (*Runtime, error) {
	system := needs.SystemOf(request.Platform)
	g := &gathering{
		request: request, system: system, sdk: newSDK(request.SDK, resolve.FormatOf(system) != binfile.ELF),
		owners: owners{}, headers: map[string]*binfile.File{}, taken: map[string]*library{},
	}
	g.edits = map[string][]edit{}
	module := &library{chain: request.Importer}
	for _, name := range request.Imports {
		if _, err := g.need(name, module); err != nil {
			return nil, err
		}
	}
	// The list grows as it is walked.
	for i := 0; i < len(g.order); i++ {
		if err := g.addRunTimeFiles(g.order[i]); err != nil {
			return nil, err
		}
	}
	if len(g.missing.Names) > 0 {
		return nil, &MissingError{
			Names: g.missing.Names,
			sdk:   request.SDK,
			lines: slices.Concat(g.missing.lines, g.refused),
		}
	}
	g.Files = slices.Concat(g.Files, g.data, g.licenses)
	slices.SortFunc(g.Components, func(a, b bundles.Component) int { return cmp.Compare(a.Name, b.Name) })
	return &g.Runtime, nil
}

// Wanted returns those of the imports that are neither the host's nor provided, under the names that a bundle gives
// them.
func Wanted(platform matrix.Platform, imports, provided []string) []string {
	system := needs.SystemOf(platform)
	var wanted []string
	for _, imported := range imports {
		name := path.Base(imported)
		have := slices.ContainsFunc(provided, func(other string) bool {
			return other == name || system == systems.Windows && strings.EqualFold(other, name)
		})
		if !have && !systems.InBaseline(system, imported) && !needs.FromHost(system, name) {
			wanted = append(wanted, name)
		}
	}
	return wanted
}

// need takes the libraries that a name or glob asks for, and notes it if there is none.
func (g *gathering) need(imported string, user *library) ([]*library, error) {
	wanted := Wanted(g.request.Platform, []string{imported}, g.request.Provided)
	if len(wanted) == 0 {
		return nil, nil
	}
	libraries, err := g.take(wanted[0], user)
	if err == nil && len(libraries) == 0 {
		g.lack(wanted[0], user, "")
	}
	return libraries, err
}

func (g *gathering) lack(name string, user *library, note string) {
	if slices.Contains(g.missing.Names, name) {
		return
	}
	line := fmt.Sprintf("%s is not found (%s -> %s)", name, user.chain, name) + note
	if why := vendors.NotRedistributable(name); why != "" {
		line = fmt.Sprintf("%s is needed (%s -> %s), but %s", name, user.chain, name, why)
	} else if p, ok := vendors.PackageOf(name); ok {
		line += fmt.Sprintf("; it is part of %s, from %s", p.Name, p.From)
	}
	g.missing.Names = append(g.missing.Names, name)
	g.missing.lines = append(g.missing.lines, line)
}

// take adds the libraries that match, after all that they import.
func (g *gathering) take(pattern string, user *library) ([]*library, error) {
	if known := g.taken[g.sdk.key(pattern)]; known != nil {
		return []*library{known}, nil
	}
	isGlob := strings.ContainsAny(pattern, "*?[")
	var libraries []*library
	files := g.sdk.find(pattern, g.foldersOf(user), g.loadable)
	if len(files) == 0 && user.file != nil && vendors.FromDistribution(pattern) {
		files = g.sdk.findIn(g.request.Distribution, pattern, g.loadable)
	}
	for _, found := range files {
		l := &library{name: filepath.Base(found), found: found, file: g.headers[found]}
		if isGlob && l.file.Format == binfile.ELF && l.file.Name != "" && l.file.Name != l.name &&
			g.sdk.matches(pattern, l.file.Name) {
			// The glob has matched a library's link name or full name, beside the name that it goes by.
			l.name = l.file.Name
		}
		if known := g.taken[g.sdk.key(l.name)]; known != nil {
			libraries = append(libraries, known)
			continue
		}
		l.chain, g.taken[g.sdk.key(l.name)] = user.chain+" -> "+l.name, l
		if err := g.add(l); err != nil {
			return nil, err
		}
		libraries = append(libraries, l)
	}
	return libraries, nil
}

func (g *gathering) add(l *library) error {
	for _, imported := range l.file.Imports {
		if imported.Weak {
			continue
		}
		if g.canDetach(l, imported.Name) {
			if err := g.detach(l, imported.Name); err != nil {
				return err
			}
			continue
		}
		libraries, err := g.need(imported.Name, l)
		if err != nil {
			return err
		}
		g.reach(l, libraries)
	}
	if product := vendors.UnknownRelease(l.name); product != "" {
		g.warn(
			"%s is from a release of %s that ggmlpack does not know, so the bundle takes the files that its libraries name, and may lack others; run `ggmlpack check` on a machine without the SDK",
			l.name,
			product,
		)
	}
	p, source, err := g.origin(l.found)
	if err != nil {
		return err
	}
	g.Files = append(g.Files, release.Input{Path: l.name, Role: bundles.RoleLibrary, Source: source})
	g.order = append(g.order, l)
	g.credit(p, l.name)
	return nil
}

// reach notes the libraries that user would not find beside itself before it looks anywhere else.
func (g *gathering) reach(user *library, libraries []*library) {
	if user.file.Format != binfile.ELF {
		return
	}
	if paths := user.file.SearchPaths(); len(paths) > 0 {
		if anchor, rest := resolve.Anchor(paths[0]); anchor != "" && path.Clean("."+rest) == "." {
			return
		}
	}
	for _, l := range libraries {
		if !slices.Contains(g.Unreachable, l.found) {
			g.Unreachable = append(g.Unreachable, l.found)
		}
	}
}

// foldersOf returns where a library finds its own imports, as far as that is inside the SDK.
func (g *gathering) foldersOf(user *library) []string {
	if user.file == nil {
		return nil
	}
	folders := []string{filepath.Dir(user.found)}
	for _, entry := range user.file.SearchPaths() {
		anchor, folder := resolve.Anchor(entry)
		if anchor != "" {
			folder = filepath.Join(folders[0], folder)
		}
		if g.sdk.rootOf(folder) != "" {
			folders = append(folders, folder)
		}
	}
	return folders
}

// loadable reports whether a file is a library for the platform that may be shipped.
func (g *gathering) loadable(found string) bool {
	if file, seen := g.headers[found]; seen {
		return file != nil
	}
	g.headers[found] = nil
	whole, err := binfile.Open(found)
	if err != nil {
		g.refused = append(g.refused, fmt.Sprintf("a file of that name cannot be used: %v", err))
		return false
	}
	file := whole.For(g.request.Platform.Arch())
	if file == nil || file.Format != resolve.FormatOf(g.system) || file.Kind == binfile.Inert {
		g.refused = append(g.refused,
			fmt.Sprintf("%s is there, but is not for %s (%s, %s)", found, g.request.Platform, whole.Format, whole.Arch))
		return false
	}
	if vendors.NotRedistributable(filepath.Base(found)) != "" {
		return false
	}
	file.Exports = nil
	file.Undefined = nil
	g.headers[found] = file
	return true
}

func (g *gathering) warn(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(g.Warnings, line) {
		g.Warnings = append(g.Warnings, line)
	}
}
