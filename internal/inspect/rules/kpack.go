package rules

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
)

// checkKernelPacks finds the GPU code of libraries that do not hold it themselves.
func checkKernelPacks(s subject, out *findings) {
	for _, l := range s.loaded.all {
		if len(l.file.PackPaths) == 0 {
			if l.file.Hollow {
				out.flag(RuleMissingGPUData, l.file.Path, l.file.Name(),
					"%s registers HIP kernels, but neither holds their code nor says where it is. "+
						"Its first kernel fails. Ship the file as it was built.",
					l.file.Path)
			}
			continue
		}
		pattern := l.file.PackPaths[0].Pattern
		packs := s.files.packsOf(l)
		if len(packs) == 0 {
			out.flag(RuleMissingGPUData, l.file.Path, pattern,
				"%s holds no GPU code, and reads it from %s, which is not found. Its first kernel fails.%s",
				l.file.Path, path.Join(l.file.Folder(), pattern), whereToGet(l.file.Name()))
			continue
		}
		for _, pack := range packs {
			if !gpucode.IsWholePack([]byte(pack.Text), pack.Size) {
				out.flag(RuleMissingGPUData, l.file.Path, pack.Name(),
					"%s, which holds the GPU code of %s, is cut short or is no kernel pack. Copy it again.",
					pack.Path, l.file.Path)
			}
		}
		wanted := s.loaded.wantedTargets(l, nil)
		for _, target := range slices.Sorted(maps.Keys(wanted)) {
			if !slices.ContainsFunc(packs, func(pack *inventory.File) bool {
				return gpucode.PackServes(pack.Name(), target)
			}) {
				out.flag(RuleMissingGPUData, l.file.Path, target,
					"%s, but %s is not found, and %s reads its GPU code from there. Add it, or drop the target.",
					wanted[target], path.Join(l.file.Folder(), strings.Replace(pattern, gpucode.PackTarget, target, 1)),
					l.file.Path)
			}
		}
	}
}

func (c *contents) packsOf(l loadedLibrary) (packs []*inventory.File) {
	for _, p := range l.file.PackPaths {
		glob := path.Join(l.file.Folder(), strings.Replace(p.Pattern, gpucode.PackTarget, "*", 1))
		for _, entry := range c.tree.In(path.Dir(glob)) {
			if matches, _ := path.Match(path.Base(glob), entry.Name()); matches {
				if pack, err := c.tree.Find(entry.Path, false); err == nil {
					packs = append(packs, pack)
				}
			}
		}
	}
	return packs
}
