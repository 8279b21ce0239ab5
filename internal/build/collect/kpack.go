package collect

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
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
			g.packPaths[l.name] = append(g.packPaths[l.name], p.Offset)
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

// Relocate replaces each library that looks for kernel packs outside the bundle by a copy in dir that looks inside.
// ROCm's licences allow the change.
func (r *Runtime) Relocate(dir string) error {
	for i, input := range r.Files {
		if len(r.packPaths[input.Path]) == 0 {
			continue
		}
		r.Files[i].Source = filepath.Join(dir, input.Path)
		if err := fsutil.Copy(r.Files[i].Source, input.Source); err != nil {
			return err
		}
		if err := os.Chmod(r.Files[i].Source, 0o644); err != nil {
			return err
		}
		copied, err := os.OpenFile(r.Files[i].Source, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		for _, offset := range r.packPaths[input.Path] {
			_, writeErr := copied.WriteAt([]byte(packsInside), offset)
			err = errors.Join(err, writeErr)
		}
		if err := errors.Join(err, copied.Close()); err != nil {
			return err
		}
	}
	return nil
}
