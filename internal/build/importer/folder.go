package importer

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// folder holds the libraries that make one backend work, sorted by what they are.
//
// A modular build, made with GGML_BACKEND_DL, has Core, CPU and Module. A self-contained build has only Whole: its ggml
// lies inside another library, or is linked to its backends, so that it cannot be taken apart.
type folder struct {
	// Core is ggml-base and then ggml, or empty.
	Core []library
	// CPU holds the CPU modules.
	CPU []library
	// Module is nil for the cpu backend.
	Module *library
	// Whole holds the libraries of a self-contained build that have ggml's code, and those that they import.
	Whole []library
	// Project holds the libraries that rest on ggml, such as libllama.
	Project []library
	// Requires is what the recipe adds to the requirements that are read from the files.
	Requires []bundles.Requirement
	// Others are the remaining libraries.
	Others []library
}

// readFolder finds a backend's libraries in the input.
func readFolder(ctx context.Context, in input, platform matrix.Platform, backend matrix.Backend) (*folder, error) {
	libraries, misfit, err := librariesIn(ctx, in.dir, platform)
	if err != nil {
		return nil, fault.Input(err)
	}
	build := classify(libraries, backend)
	if !build.hasBackend(backend) {
		remedy := "name the folder that the build wrote its libraries to, and the backend that it was built with"
		return nil, fault.Inputf("%s holds no ggml-%s library for %s; %s",
			in.name, backend.Family(), platform, cmp.Or(misfit, remedy))
	}
	if err := build.checkTwins(in); err != nil {
		return nil, err
	}
	return build, build.check(in, backend)
}

// classify sorts libraries by their names and imports.
func classify(libraries []library, backend matrix.Backend) *folder {
	b := &folder{}
	prefix := privatePrefix(libraries)
	for _, l := range libraries {
		switch {
		case l.Stem == prefix+baseStem:
			b.Core = slices.Insert(b.Core, 0, l)
		case l.Stem == prefix+"ggml" && !l.holdsAllOfGGML():
			b.Core = append(b.Core, l)
		case strings.HasPrefix(l.Stem+"-", "ggml-cpu-"):
			b.CPU = append(b.CPU, l)
		case l.Stem == "ggml-"+backend.Family():
			b.Module = &l
		default:
			b.Others = append(b.Others, l)
		}
	}
	switch {
	case slices.ContainsFunc(b.Core, linksABackend):
		b = &folder{Whole: withImports(b.Libraries(), libraries)}
	case len(b.Libraries()) == 0:
		b.Whole = withImports(buildsFor(backend, libraries), libraries)
	}
	if b.Module == nil && len(b.Whole) == 0 && backend != matrix.CPU && len(b.Others) == 1 && mayBeModule(b.Others[0]) {
		b.Module = &b.Others[0]
	}
	b.findProject(libraries)
	return b
}

// mayBeModule takes a folder's only other library on trust, since a Makefile may call the module what it likes.
func mayBeModule(l library) bool { return !l.isGGMLs() && !l.holdsAllOfGGML() }

func linksABackend(l library) bool {
	return slices.ContainsFunc(l.File.ImportNames(), func(name string) bool {
		stem := stemOf(name)
		return strings.Contains("-"+stem, "-ggml-") && !strings.HasSuffix(stem, baseStem)
	})
}

// buildsFor returns the libraries that hold all of ggml, with the backend.
func buildsFor(backend matrix.Backend, libraries []library) []library {
	family := ""
	if backends.Profile(backend).Traits.Driver != "" {
		family = backend.Family()
	}
	return slices.DeleteFunc(slices.Clone(libraries), func(l library) bool {
		return !l.holdsAllOfGGML() || l.gpuFamily() != family
	})
}

// withImports adds to some libraries those of all that they import, directly or not.
func withImports(some, all []library) []library {
	for i := 0; i < len(some); i++ {
		for _, other := range all {
			if some[i].imports(other) && !other.isAmong(some) {
				some = append(some, other)
			}
		}
	}
	return some
}

// findProject fills in Project and Others with what is left of the libraries.
func (b *folder) findProject(all []library) {
	taken := b.Libraries()
	b.Others = slices.DeleteFunc(slices.Clone(all), func(l library) bool { return l.isAmong(taken) })
	// A modular build's project must run with any backend, so it may import none.
	foundation := slices.Concat(b.Core, b.Whole)
	isProject := func(l library) bool {
		isBackend := l.isGGMLs() || l.File.Exported("ggml_backend_init")
		return !isBackend && l.importsAny(foundation) && (len(b.Whole) > 0 || !linksABackend(l))
	}
	for i := slices.IndexFunc(b.Others, isProject); i >= 0; i = slices.IndexFunc(b.Others, isProject) {
		b.Project = append(b.Project, b.Others[i])
		foundation = append(foundation, b.Others[i])
		b.Others = slices.Delete(b.Others, i, i+1)
	}
	b.Project = inLoadOrder(b.Project)
}

func (b *folder) hasBackend(backend matrix.Backend) bool {
	if len(b.Whole) == 0 {
		return b.Module != nil || backend == matrix.CPU && len(b.CPU) > 0
	}
	return backend == matrix.CPU || slices.ContainsFunc(b.Whole, func(l library) bool {
		return l.Stem == "ggml-"+backend.Family() || l.holdsAllOfGGML()
	})
}

// checkTwins refuses an input with several builds, and says how to name one.
func (b *folder) checkTwins(in input) error {
	for _, l := range b.Libraries() {
		if len(l.Twins) == 0 {
			continue
		}
		var flags []string
		for _, name := range append([]string{l.Path}, l.Twins...) {
			flags = append(flags, proc.Quote("--folder", in.relative(filepath.Dir(name))))
		}
		if flags[0] == flags[1] {
			return fault.Inputf("%s and %s are two builds of %s; take one out of %s",
				in.relative(l.Path), in.relative(l.Twins[0]), l.Stem, in.name)
		}
		return fault.Inputf("%s and %s are two builds of %s; choose one with %s",
			in.relative(l.Path), in.relative(l.Twins[0]), l.Stem, strings.Join(flags, " or "))
	}
	return nil
}

func (b *folder) check(in input, backend matrix.Backend) error {
	if len(b.Core) == 1 {
		return fault.Inputf("%s holds %s but not the rest of the core, which is ggml and ggml-base; "+
			"add the other, or take this one out to use the release's core", in.name, filepath.Base(b.Core[0].Path))
	}
	holders := slices.Clone(b.Whole)
	if b.Module != nil {
		holders = append(holders, *b.Module)
	}
	imported := backends.Profile(backend).Imported
	for _, l := range holders {
		if family := l.gpuFamily(); backend == matrix.CPU && family != "" {
			return fault.Inputf("the libraries in %s are linked to the %s backend, and do not load without it; check --cell",
				in.name, family)
		}
		if imported == nil {
			continue
		}
		var err error
		if b.Requires, err = imported(l.File.ImportNames()); err != nil {
			return fault.Inputf("%s %w and is no %s module; check --cell", in.relative(l.Path), err, backend)
		}
	}
	return nil
}

// Libraries returns those that hold ggml: the core and the modules, or all of a self-contained build.
func (b *folder) Libraries() []library {
	all := slices.Concat(b.Core, b.CPU, b.Whole)
	if b.Module != nil {
		all = append(all, *b.Module)
	}
	return all
}
