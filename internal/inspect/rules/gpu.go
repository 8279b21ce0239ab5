package rules

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends/vendors"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// checkStatedTargets compares the targets in an index with those in its modules.
func checkStatedTargets(s subject, out *findings) {
	for _, file := range s.files.binaries {
		listed := s.files.listings[file.Path]
		if listed.part.Kind != bundles.KindBackend || listed.file.Role != bundles.RoleModule {
			continue
		}
		embedded := targetNames(file.Targets)
		for _, bundle := range listed.bundles {
			stated := statedTargets(bundle.Requires, embedded)
			for _, name := range stated {
				if !slices.Contains(embedded, name) {
					finding := out.flag(RuleGPUTarget, file.Path, name,
						"The index states %s, but %s has %s. Such a GPU would be chosen and then fail. "+
							"Build it again with that target.",
						name, file.Path, cmp.Or(strings.Join(embedded, " "), "no GPU code"))
					finding.Cause = file.Path
				}
			}
			for _, name := range embedded {
				if !slices.Contains(stated, name) {
					finding := out.flag(RuleGPUTarget, file.Path, name,
						"%s has code for %s, but the index does not state it, so hosts are not matched against it.",
						file.Path, name)
					finding.Cause = file.Path + " unstated"
					finding.warnIf(len(stated) > 0)
				}
			}
		}
	}
}

func checkKernels(s subject, out *findings) {
	for _, l := range s.loaded.all {
		kernels, ok := vendors.KernelsOf(inventory.KnownName(l.file.Name(), l.File))
		if !ok {
			continue
		}
		folder, files := s.files.kernelFiles(l, kernels)
		if len(files) == 0 {
			effect := "Without it, its faster paths fail."
			if kernels.EveryTarget {
				effect = "Without it, the process aborts at the first matrix product."
			}
			finding := out.flag(RuleMissingGPUData, l.file.Path, kernels.Folders[0],
				"%s is not found, and is read at run time: %s. %s%s",
				path.Join(l.file.Folder(), kernels.Folders[0]), chain(l.Library, kernels.Folders[0]), effect,
				whereToGet(l.file.Name()))
			finding.warnIf(!kernels.EveryTarget)
		}
		if !kernels.EveryTarget {
			continue
		}
		reader, _ := vendors.PackageOf(inventory.KnownName(l.file.Name(), l.File))
		wanted := s.loaded.wantedTargets(l, files)
		for _, target := range slices.Sorted(maps.Keys(wanted)) {
			own := targetNames(l.file.Targets)
			generic := strings.Contains(strings.Join(own, " "), "generic")
			if len(own) > 0 && !slices.Contains(own, target) && !generic {
				finding := out.flag(RuleGPUTarget, l.file.Path, target,
					"%s, but %s has code only for %s. Drop the target, or ship a %s that has it.",
					wanted[target], l.file.Path, strings.Join(own, " "), reader.Name)
				finding.Cause = l.file.Path
			}
			if kernels.Lacking == nil || len(files) == 0 {
				continue
			}
			if lacking := distinct(kernels.Lacking(files, target)); len(lacking) > 0 {
				out.flag(RuleMissingGPUData, l.file.Path, target,
					"%s, but %s lacks %s. %s aborts on that GPU. Add the files from %s, or drop the target.",
					wanted[target], folder, some(lacking), reader.Name, reader.From)
			}
		}
	}
}

// kernelFiles returns the first folder that has kernels, with the names there and in its folders for single targets.
func (c *contents) kernelFiles(l loadedLibrary, kernels recipes.Kernels) (string, map[string]bool) {
	for _, pattern := range kernels.Folders {
		for _, base := range distinct([]string{path.Dir(l.Path), l.file.Folder()}) {
			full := path.Join(base, pattern)
			if followed, err := c.tree.Follow(full, false); err == nil {
				full = followed
			}
			names := map[string]bool{}
			folders := slices.Concat(c.tree.Folders(full), c.tree.Folders(full+"/gfx*"))
			for _, folder := range folders {
				for _, entry := range c.tree.In(folder) {
					if _, err := c.tree.Follow(entry.Path, false); err == nil {
						names[strings.TrimSuffix(entry.Name(), ".zlib")] = true
					}
				}
			}
			if len(names) > 0 {
				return folders[0], names
			}
		}
	}
	return "", nil
}

// wantedTargets maps the gfx targets that a library must serve to a clause that says why.
func (sim *simulation) wantedTargets(l loadedLibrary, files map[string]bool) map[string]string {
	wanted := map[string]string{}
	for _, user := range sim.all {
		_, fromVendor := vendors.PackageOf(user.file.Name())
		if fromVendor || len(user.file.Targets) == 0 && user.file.Code == nil {
			continue
		}
		if !slices.ContainsFunc(user.Closure(), func(need resolve.Need) bool {
			return need.Library != nil && need.Library.Binary == l.Binary
		}) {
			continue
		}
		for _, bundle := range sim.files.listings[user.file.Path].bundles {
			for _, target := range requirement(bundle.Requires, bundles.RequireGPUTargets).Targets {
				wanted[target.Name] = "The index states " + target.Name
			}
		}
		for _, target := range user.file.Targets {
			wanted[target.Name] = user.file.Path + " has code for " + target.Name
		}
	}
	maps.DeleteFunc(wanted, func(target, _ string) bool { return base.GfxTargetIn(target) != target })
	if len(wanted) == 0 {
		for name := range files {
			target := base.GfxTargetIn(name)
			if target != "" && !strings.Contains(name, "fallback") && !strings.HasPrefix(name, "Kernels") {
				wanted[target] = "Some of the kernels for " + target + " are there"
			}
		}
	}
	return wanted
}
