package loader

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// process holds each ggml in this process by the name of its library. There are several only under private names.
// ggml's registry has no lock, so this one guards it.
var process struct {
	sync.Mutex
	cores map[string]*loadedCore
}

// loadedCore mirrors one ggml's registry.
type loadedCore struct {
	api   *ggml.API
	files []bundles.File
	paths []string
	// modules holds what is loaded, by family.
	modules map[string]*module
}

// module is a backend's module on disk, and once it is loaded, its devices.
type module struct {
	backend matrix.Backend
	// driver is its driver API, if it has one.
	driver string
	// content tells modules of one family apart.
	content  string
	trial    trial
	proof    []ggml.Properties
	proofKey string
	registry ggml.Registry
}

func moduleAt(path string, bundle bundles.Bundle, content string, core, libraries []string) *module {
	traits := drivers.TraitsOf(bundle)
	sdk := bundle.Backend != matrix.CPU && bundle.Backend != matrix.RPC && !host.API(traits.Driver).Rules().NoSDK
	files := ggml.Module{Family: traits.Family, Registry: traits.Registry, Path: path, Libraries: libraries, SDK: sdk}
	return &module{
		backend: bundle.Backend,
		driver:  traits.Driver,
		content: content,
		trial:   trial{Core: core, Module: files},
	}
}

func (m *module) family() string { return m.trial.Module.Family }

func librariesOf(part bundles.Part) []bundles.File {
	return slices.DeleteFunc(slices.Clone(part.Files), func(f bundles.File) bool { return f.Role != bundles.RoleLibrary })
}

// heldModule returns the module of the family that the process holds with this very core, or nil.
func heldModule(core bundles.Part, paths []string, family string) *module {
	process.Lock()
	defer process.Unlock()
	if held := process.cores[ggml.Prefix(paths)]; held != nil && slices.Equal(held.files, librariesOf(core)) {
		return held.modules[family]
	}
	return nil
}

func loadCore(part bundles.Part, where placed, source bundles.Source, logger *slog.Logger) (*loadedCore, error) {
	process.Lock()
	defer process.Unlock()
	libraries := librariesOf(part)
	paths := where.paths(bundles.RoleLibrary, part)
	prefix := ggml.Prefix(paths)
	core := process.cores[prefix]
	if core == nil {
		api, err := ggml.LoadCore(paths)
		if err != nil {
			return nil, fmt.Errorf("cannot load ggml %s: %w", source.Version, explainMount(err, where.dir))
		}
		core = (&loadedCore{api, libraries, paths, map[string]*module{}})
		if process.cores == nil {
			process.cores = map[string]*loadedCore{}
		}
		process.cores[prefix] = core
	} else if !slices.Equal(core.files, libraries) {
		return nil, fmt.Errorf(
			"cannot load ggml %s: %w (%s) is already in this process, from %s; two cannot share one, so open only one release, or build one with a library-prefix",
			source.Version,
			ErrOtherGGML,
			core.api.Version(),
			filepath.Dir(core.paths[0]),
		)
	}
	core.api.LogTo(logger)
	return core, nil
}

func explainMount(err error, dir string) error {
	if fsutil.NoExec(dir) {
		return fmt.Errorf(
			"%s is on a file system mounted noexec (%w); install the bundle elsewhere, or set %s to a folder that allows programs",
			dir,
			err,
			fsutil.CacheVariable,
		)
	}
	return err
}

// loaded returns the module of the family that the process holds, or nil.
func (c *loadedCore) loaded(family string) *module {
	process.Lock()
	defer process.Unlock()
	return c.modules[family]
}

// setVisibility comes before any of the modules loads, as one vendor's driver may read another's variable.
func setVisibility(modules ...*module) {
	for _, m := range modules {
		for _, entry := range m.trial.Env {
			name, value, _ := strings.Cut(entry, "=")
			dl.SetenvOnce(name, value)
		}
	}
}

// load registers the module with ggml, unless the process holds it already, and returns the one that it holds.
func (c *loadedCore) load(m *module, logger *slog.Logger) (*module, error) {
	process.Lock()
	defer process.Unlock()
	if held := c.modules[m.family()]; held != nil {
		if held.content != m.content {
			return nil, fmt.Errorf("this process has already loaded %s, and cannot hold %s as well",
				held.trial.Module.Path, m.trial.Module.Path)
		}
		if !held.registry.Listed() {
			c.api.Register(held.registry.Handle)
		}
		return held, nil
	}
	for _, path := range m.trial.Module.Shadowed() {
		logger.Warn("a library that this process loaded earlier takes the place of the bundled one", "backend",
			m.backend, "path", path)
	}
	var err error
	if m.registry, err = c.api.Load(m.trial.Module); err != nil {
		return nil, explainMount(err, filepath.Dir(m.trial.Module.Path))
	}
	c.modules[m.family()] = m
	return m, nil
}
