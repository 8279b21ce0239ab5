package fetch

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// AsShipped returns an installed folder as an application has shipped it, with only some of its files. It leaves out
// the platform's bundles whose modules are absent, and returns those too. A vendor's library that is absent is taken
// from the first of runtimeDirs that has it.
func (r *Release) AsShipped(platform matrix.Platform, runtimeDirs []string) (*Release, []bundles.Bundle) {
	if !r.InPlace() {
		return r, nil
	}
	index := *r.Index
	index.Bundles = nil
	var absent []bundles.Bundle
	for _, bundle := range r.Index.Bundles {
		if bundle.Platform == platform && bundle.Backend != matrix.CPU && !bundle.IsLinked() &&
			lacksModule(r.installed.place(), r.Index.PartsOf(bundle)) {
			absent = append(absent, bundle)
		} else {
			index.Bundles = append(index.Bundles, bundle)
		}
	}
	installed := *r.installed
	installed.substitutes = r.installed.findSubstitutes(r.Index, runtimeDirs)
	shipped := *r
	shipped.Index = &index
	shipped.installed = &installed
	return &shipped, absent
}

// WithBackendsIn returns an installed folder some of whose backends lie in other folders, as the packages of npm do.
// A part that this one lacks is taken from the first of dirs that has all of it, and is checked as if it lay here.
func (r *Release) WithBackendsIn(dirs []string) *Release {
	if !r.InPlace() || len(dirs) == 0 {
		return r
	}
	installed := *r.installed
	installed.elsewhere = map[string]string{}
	for _, part := range r.Index.Parts {
		if part.Kind != bundles.KindBackend && part.Kind != bundles.KindRuntime {
			continue
		}
		for _, dir := range append([]string{installed.dir}, dirs...) {
			dir, err := filepath.Abs(dir)
			if err == nil && holdsPart(filepath.Join(dir, installed.subfolders[part.ID]), part) {
				installed.elsewhere[part.ID] = dir
				break
			}
		}
	}
	joined := *r
	joined.installed = &installed
	return &joined
}

func holdsPart(dir string, part bundles.Part) bool {
	return !slices.ContainsFunc(part.Files, func(file bundles.File) bool {
		return file.Role != bundles.RoleLicense && isAbsent(filepath.Join(dir, filepath.FromSlash(file.Path)))
	})
}

func lacksModule(where Placed, parts []bundles.Part) bool {
	own := choose.OfKind(parts, bundles.KindBackend)
	return slices.ContainsFunc(where.Paths(bundles.RoleModule, own...), isAbsent)
}

func (f *installedFolder) findSubstitutes(index *bundles.Index, dirs []string) map[fileOfPart]string {
	substitutes := map[fileOfPart]string{}
	for _, part := range choose.OfKind(index.Parts, bundles.KindRuntime) {
		for _, file := range part.Files {
			for _, dir := range dirs {
				other, err := filepath.Abs(filepath.Join(dir, path.Base(file.Path)))
				if err == nil && isAbsent(f.path(part, file)) && !isAbsent(other) {
					substitutes[fileOfPart{part.ID, file.Path}] = other
					break
				}
			}
		}
	}
	return substitutes
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist)
}

// ChooserCore returns the ID of the installed core whose libggml will follow a plan, or "" if none has the chooser.
// Of two, that is the one whose companion is running, and otherwise the first.
func (r *Release) ChooserCore() string {
	if !r.InPlace() {
		return ""
	}
	id := ""
	for _, part := range r.Index.Parts {
		if chooser.In(part) && (id == "" || r.installed.path(part, bundles.File{}) == filepath.Dir(os.Args[0])) {
			id = part.ID
		}
	}
	return id
}

// Lists reports whether the release has a bundle of that name.
func (r *Release) Lists(bundle bundles.Bundle) bool {
	return slices.ContainsFunc(r.Index.Bundles, func(b bundles.Bundle) bool { return b.String() == bundle.String() })
}
