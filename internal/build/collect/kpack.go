package collect

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/gpucode"
)

// A library looks for its kernel packs above its own folder, which is outside a flat bundle. A prefix of the same
// length leads it inside, with no variable to set, and to a folder that is not hidden from installers.
const packsAbove, packsInside = "../.kpack/", "././kpack/"

// addPacks takes the kernel packs that hold a library's GPU code for the module's targets.
func (g *gathering) addPacks(l *library, content io.ReaderAt) error {
	paths, err := gpucode.PackPaths(content, l.file)
	if err != nil {
		return fmt.Errorf("%s: %w", l.found, err)
	}
	file, _ := filepath.EvalSymlinks(l.found)
	var served []string
	for _, p := range paths {
		place := p.Pattern
		if rest, above := strings.CutPrefix(place, packsAbove); above {
			place = packsInside + rest
			g.edits[l.name] = append(g.edits[l.name], edit{p.Offset, []byte(packsInside)})
		} else if !filepath.IsLocal(place) {
			continue
		}
		for _, pack := range glob(filepath.Dir(file), strings.Replace(p.Pattern, gpucode.PackTarget, "*", 1)) {
			if target := base.GfxTargetIn(filepath.Base(pack)); target == "" || g.wantsTarget(target) {
				served = append(served, filepath.Base(pack))
				if err := g.addData(path.Join(path.Dir(place), filepath.Base(pack)), pack); err != nil {
					return err
				}
			}
		}
	}
	if len(paths) == 0 {
		return nil
	}
	const why = "; it holds that library's GPU code, so install ROCm's package for that GPU or drop the target"
	if len(served) == 0 && len(g.request.GPUTargets) == 0 {
		g.lack(paths[0].Pattern, l, why)
	}
	for _, target := range g.request.GPUTargets {
		if !slices.ContainsFunc(served, func(name string) bool { return gpucode.PackServes(name, target) }) {
			g.lack(strings.Replace(paths[0].Pattern, gpucode.PackTarget, target, 1), l, why)
		}
	}
	return nil
}
