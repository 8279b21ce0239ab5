package collect

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// addRunTimeFiles takes what a library opens at run time, which no import table shows.
func (g *gathering) addRunTimeFiles(l *library) error {
	name := inventory.KnownName(l.name, l.file)
	list := slices.DeleteFunc(
		vendors.OpenedBy(name),
		func(opened vendors.Opened) bool { return opened.Necessity == recipes.Spare },
	)
	content, err := os.Open(l.found)
	if err != nil {
		return err
	}
	defer content.Close()
	spelled := inventory.SpelledOpenings(content, l.file, name)
	taken := slices.Collect(maps.Keys(g.taken))
	unknown := vendors.AnyUnknown(taken)
	for _, opened := range list {
		if !opened.NeededBy(spelled) || !opened.NeededWith(taken) {
			continue
		}
		switch found, err := g.takeOpened(l, opened); {
		case err != nil:
			return err
		case found || opened.Necessity != recipes.Required:
		case unknown:
			g.warn("%s is not in the SDK, though earlier releases of %s open it", opened.Names[0], l.name)
		default:
			g.lack(opened.Names[0], l, "; it is opened at run time, and without it "+opened.Effect)
		}
	}
	if unknown {
		if err := g.takeMentioned(l, content); err != nil {
			return err
		}
	}
	if err := g.addPacks(l, content); err != nil {
		return err
	}
	if kernels, ok := vendors.KernelsOf(name); ok {
		return g.addKernels(l, kernels)
	}
	return nil
}

// takeOpened takes the first of the alternatives that the SDK has.
func (g *gathering) takeOpened(opener *library, opened vendors.Opened) (found bool, err error) {
	for _, pattern := range opened.Names {
		if opened.Data {
			if files := g.sdk.find(pattern, g.foldersOf(opener), fsutil.Exists); len(files) > 0 {
				return true, g.addData(filepath.Base(files[0]), files[0])
			}
			continue
		}
		libraries, err := g.take(pattern, opener)
		if opened.Searched {
			g.reach(opener, libraries)
		}
		if err != nil || len(libraries) > 0 {
			return true, err
		}
	}
	return false, nil
}

func (g *gathering) addData(name, found string) error {
	if slices.ContainsFunc(g.data, func(input release.Input) bool { return input.Path == name }) {
		return nil
	}
	p, source, err := g.origin(found)
	if err != nil {
		return err
	}
	g.data = append(g.data, release.Input{Path: name, Role: bundles.RoleData, Source: source})
	// Loose data comes under the terms of the library that reads it.
	if !p.loose {
		g.credit(p, name)
	}
	return nil
}

// addKernels takes a ROCm library's GPU code for the module's targets, and the files that serve all targets.
func (g *gathering) addKernels(l *library, kernels recipes.Kernels) error {
	folder, place := kernelFolder(l, kernels)
	var served []string
	for _, file := range filesUnder(folder) {
		name := filepath.ToSlash(strings.TrimPrefix(file, folder))
		if target := base.GfxTargetIn(name); target == "" || g.wantsTarget(target) {
			served = append(served, target)
			if err := g.addData(path.Join(place, name), file); err != nil {
				return err
			}
		}
	}
	if !kernels.EveryTarget {
		return nil
	}
	if folder == "" {
		g.lack(place, l, "; it is read at run time")
		return nil
	}
	for _, name := range g.request.GPUTargets {
		target, _, _ := strings.Cut(name, ":")
		if !serves(served, target) {
			g.lack(path.Join(place, "*"+target+"*"), l,
				"; without it the process aborts on that GPU, so install its kernels or drop the target")
		}
	}
	return nil
}

// kernelFolder returns where the SDK has a library's GPU code, if it does, and where that goes in a bundle.
func kernelFolder(l *library, kernels recipes.Kernels) (folder, place string) {
	file, _ := filepath.EvalSymlinks(l.found)
	for _, pattern := range kernels.Folders {
		for _, dir := range []string{filepath.Dir(file), filepath.Dir(l.found)} {
			if folders := glob(dir, pattern); len(folders) > 0 {
				folder = folders[len(folders)-1]
				// The library builds this path itself, so a version in it must stay.
				if inside, err := filepath.Rel(dir, folder); err == nil && filepath.IsLocal(inside) {
					return folder, filepath.ToSlash(inside)
				}
				return folder, kernels.Folders[0]
			}
		}
	}
	return "", kernels.Folders[0]
}

// wantsTarget reports whether the module runs on a gfx target.
func (g *gathering) wantsTarget(target string) bool {
	return len(g.request.GPUTargets) == 0 ||
		slices.ContainsFunc(g.request.GPUTargets, func(code string) bool { return base.GfxRunsOn(code, target) })
}

// GPUTargetsOf returns the targets that a module holds code for.
func GPUTargetsOf(module bundles.Part) []string {
	var names []string
	for _, requirement := range module.Requires {
		for _, target := range requirement.Targets {
			names = append(names, target.Name)
		}
	}
	return names
}
