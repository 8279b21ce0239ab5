// Package process loads ggml and its modules into this process, and keeps track of what it holds.
package process

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
)

// state holds each ggml in this process by the name of its library. There are several only under private names.
// ggml's registry has no lock, so this one guards it.
var state struct {
	sync.Mutex
	cores map[string]*Core
}

// Core mirrors one ggml's registry.
type Core struct {
	API   *ggml.API
	files []bundles.File
	Paths []string
	// modules holds what is loaded, by family.
	modules map[string]*Module
}

func librariesOf(part bundles.Part) []bundles.File {
	return base.Filter(part.Files, func(f bundles.File) bool { return f.Role == bundles.RoleLibrary })
}

// Loaded returns the module of the family that the process holds with this very core, or nil.
func Loaded(core bundles.Part, paths []string, family string) *Module {
	state.Lock()
	defer state.Unlock()
	if held := state.cores[ggml.Prefix(paths)]; held != nil && slices.Equal(held.files, librariesOf(core)) {
		return held.modules[family]
	}
	return nil
}

// LoadCore opens the core's libraries at paths, unless the process holds them already.
func LoadCore(part bundles.Part, paths []string, source bundles.Source, logger *slog.Logger) (*Core, error) {
	state.Lock()
	defer state.Unlock()
	libraries := librariesOf(part)
	prefix := ggml.Prefix(paths)
	core := state.cores[prefix]
	if core == nil {
		api, err := ggml.LoadCore(paths)
		if err != nil {
			return nil, fmt.Errorf(
				"cannot load ggml %s: %w",
				source.Version,
				explainMount(err, filepath.Dir(ggml.Registrar(paths))),
			)
		}
		core = &Core{API: api, files: libraries, Paths: paths, modules: map[string]*Module{}}
		if state.cores == nil {
			state.cores = map[string]*Core{}
		}
		state.cores[prefix] = core
	} else if !slices.Equal(core.files, libraries) {
		return nil, fmt.Errorf(
			"cannot load ggml %s: %w (%s) is already in this process, from %s; two cannot share one, so open only one release, or build one with a library-prefix",
			source.Version,
			ggml.ErrOther,
			core.API.Version(),
			filepath.Dir(core.Paths[0]),
		)
	}
	core.API.LogTo(logger)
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

// Module returns the module of the family that the process holds, or nil.
func (c *Core) Module(family string) *Module {
	state.Lock()
	defer state.Unlock()
	return c.modules[family]
}

// SetVariables comes before any of the modules loads, as one vendor's driver may read another's variable.
func SetVariables(modules ...*Module) {
	for _, m := range modules {
		for _, entry := range m.Spec.Env {
			name, value, _ := strings.Cut(entry, "=")
			dl.SetenvOnce(name, value)
		}
	}
}

// Load registers the module with ggml, unless the process holds it already, and returns the one that it holds.
func (c *Core) Load(m *Module, logger *slog.Logger) (*Module, error) {
	state.Lock()
	defer state.Unlock()
	if held := c.modules[m.Family()]; held != nil {
		if held.Content != m.Content {
			return nil, fmt.Errorf("this process has already loaded %s, and cannot hold %s as well",
				held.Spec.Module.Path, m.Spec.Module.Path)
		}
		if !held.Registry.Listed() {
			c.API.Register(held.Registry.Handle)
		}
		return held, nil
	}
	for _, path := range m.Spec.Module.Shadowed() {
		logger.Warn("a library that this process loaded earlier takes the place of the bundled one", "backend",
			m.Backend, "path", path)
	}
	var err error
	if m.Registry, err = c.API.Load(m.Spec.Module); err != nil {
		return nil, explainMount(err, filepath.Dir(m.Spec.Module.Path))
	}
	c.modules[m.Family()] = m
	return m, nil
}

// Connect returns a module for the devices of an RPC server. rpc is the RPC backend, with the server in its Spec.
func (c *Core) Connect(rpc Module) (*Module, error) {
	state.Lock()
	defer state.Unlock()
	var err error
	rpc.Registry, err = connect(c.API, rpc.Registry, rpc.Spec.Server)
	return &rpc, err
}
