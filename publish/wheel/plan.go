package wheel

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// plan says what goes into each wheel of a release.
type plan struct {
	Metadata
	rel     *publish.Release
	version string
	wheels  []*wheel
}

// wheel is one project on one platform. All wheels of a platform install into one library folder.
type wheel struct {
	// extra is "" in the main wheel, and otherwise names the backend, as in "cuda13" or "opencl-adreno".
	extra    string
	platform matrix.Platform
	tag      string
	parts    []bundles.Part
	// files lie under the library folder.
	files []pkgfile.File
	// needs holds requirements, such as "nvidia-cublas==13.1.0.3".
	needs []string
	// cores is set in the main wheel, and gives the path of each libggml by the name of its core.
	cores map[string]string
}

func packed(part bundles.Part) bool {
	return part.Kind != bundles.KindProject || part.Variant != bundles.Programs
}

func (p *plan) fill() error {
	folders, err := pkgfile.Folders(p.rel.Index, packed)
	if err != nil {
		return err
	}
	if len(folders) == 0 {
		return fault.Inputf("%s holds only linked bundles, and wheels take the others; build without `linked`", p.rel.Dir)
	}
	for _, folder := range folders {
		if folder.SelfContained() {
			p.addSelfContained(folder)
		} else if err := p.addFolder(folder); err != nil {
			return err
		}
	}
	lacksChooser := func(f pkgfile.Folder) bool { return f.Core.Core == "" && !f.SelfContained() && !f.HasChooser() }
	if slices.ContainsFunc(folders, lacksChooser) {
		ui.New(p.rel.Log).Printf("warning: the release was built without `chooser: true`, so a program must load the " +
			"backends itself, and vendors' runtimes are copied")
	}
	for _, w := range p.wheels {
		p.shareFiles(w)
		if w.tag, err = tagOf(w.platform, slices.Concat(w.parts, p.wheel(w.platform, "").parts)); err != nil {
			return fault.Inputf("%s for %s: %w", p.nameOf(w.extra), w.platform, err)
		}
	}
	// The main wheels go last, as they are what users ask for.
	var backends, mains []*wheel
	for _, w := range p.wheels {
		if w.extra == "" {
			mains = append(mains, w)
		} else {
			backends = append(backends, w)
		}
	}
	p.wheels = slices.Concat(backends, mains)
	return nil
}

func extraOf(backend matrix.Backend, variant string) string {
	if backend == matrix.CPU && variant == "" {
		return ""
	}
	return dashed(strings.TrimSuffix(string(backend)+"-"+variant, "-"))
}

func (p *plan) nameOf(extra string) string { return strings.TrimSuffix(p.Name+"-"+extra, "-") }

// extraIn undoes nameOf.
func (p *plan) extraIn(project string) string {
	return strings.TrimPrefix(strings.TrimPrefix(project, p.Name), "-")
}

// wheel returns the wheel, which it adds to the plan if it is new.
func (p *plan) wheel(platform matrix.Platform, extra string) *wheel {
	for _, w := range p.wheels {
		if w.platform == platform && w.extra == extra {
			return w
		}
	}
	w := &wheel{platform: platform, extra: extra, cores: map[string]string{}}
	p.wheels = append(p.wheels, w)
	if extra == "" {
		w.needs = slices.Clone(p.Requires)
	} else {
		w.need(p.Name + "==" + p.version)
	}
	return w
}

func (w *wheel) need(requirement string) {
	if !slices.Contains(w.needs, requirement) {
		w.needs = append(w.needs, requirement)
	}
}

func (p *plan) addFolder(folder pkgfile.Folder) error {
	platform := folder.Core.Platform
	dir := folder.Core.Core
	p.wheel(platform, "").cores[dir] = path.Join(dir, folder.Library())
	core := p.wheel(platform, extraOf(matrix.CPU, dir))
	var vendorFolders []string
	for _, bundle := range folder.Bundles {
		for _, part := range p.rel.Index.PartsOf(bundle) {
			w := core
			if part.Kind.OfBackend() {
				w = p.wheel(platform, extraOf(bundle.Backend, bundle.Variant))
				w.need(p.nameOf(core.extra) + "==" + p.version)
			}
			if part.Kind == bundles.KindRuntime && folder.HasChooser() && p.VendorRuntime != Copy {
				var found []string
				part, found = w.dependOnVendor(part, bundle.Backend, p.VendorRuntime)
				vendorFolders = append(vendorFolders, found...)
			}
			if packed(part) {
				w.add(folder, part)
			}
		}
	}
	if !folder.HasChooser() {
		return nil
	}
	index, err := folder.Index.Marshal()
	core.generate(path.Join(dir, bundles.InstalledFile), index)
	core.pointAt(dir, vendorFolders)
	return err
}

// addSelfContained puts the first bundle into the main wheel, which would otherwise hold no library.
// Each further bundle is an extra, and counts as a core of that name.
func (p *plan) addSelfContained(folder pkgfile.Folder) {
	main := p.wheel(folder.Core.Platform, "")
	for i, bundle := range folder.Bundles {
		w := main
		if i > 0 {
			w = p.wheel(bundle.Platform, extraOf(bundle.Backend, bundle.Variant))
		}
		own := pkgfile.OwnPart(p.rel.Index, bundle)
		main.cores[w.extra] = folder.Path(own, pkgfile.GGMLLibrary(own))
		for _, part := range p.rel.Index.PartsOf(bundle) {
			w.add(folder, part)
		}
	}
}

func (w *wheel) add(folder pkgfile.Folder, part bundles.Part) {
	if slices.ContainsFunc(w.parts, func(p bundles.Part) bool { return p.ID == part.ID }) {
		return
	}
	w.parts = append(w.parts, part)
	place := func(file bundles.File) string { return path.Join(folder.Core.Core, folder.Path(part, file)) }
	for file := range pkgfile.WithoutLinks(part, place, w.find) {
		// Of the part for developers, only what stands in for its links is wanted.
		if part.Kind != bundles.KindDev || file.Part != part.ID {
			w.files = append(w.files, file)
		}
	}
}

func (w *wheel) generate(name string, data []byte) {
	w.files = append(w.files, pkgfile.Generated(name, bundles.RoleData, data))
}

// find ignores case, as some of the file systems that a wheel is installed on do.
func (w *wheel) find(name string) (pkgfile.File, bool) {
	for _, file := range w.files {
		if strings.EqualFold(file.Path, name) {
			return file, true
		}
	}
	return pkgfile.File{}, false
}

func (w *wheel) has(name string) bool {
	_, found := w.find(name)
	return found
}

// shareFiles moves into the main wheel each file that another wheel has too. Uninstalling one of two owners would take it from both.
func (p *plan) shareFiles(w *wheel) {
	main := p.wheel(w.platform, "")
	if w == main {
		return
	}
	w.files = slices.DeleteFunc(w.files, func(file pkgfile.File) bool {
		shared := slices.ContainsFunc(p.wheels, func(other *wheel) bool {
			return other != w && other.platform == w.platform && other.has(file.Path)
		})
		if shared && !main.has(file.Path) {
			main.files = append(main.files, file)
		}
		return shared
	})
}
