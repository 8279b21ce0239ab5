package ggml

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

// Module is a backend's module, by absolute path.
type Module struct {
	// Family is ggml's name for the backend in file names, such as "cuda".
	Family string
	// Registry is another name that it may register under.
	Registry string
	Path     string
	// Libraries are the bundled vendor libraries, dependencies first.
	Libraries []string
	// SDK lets a module without bundled libraries take them from the user's search path.
	SDK bool
}

// LoadName returns what to tell ggml_backend_load of a module that is open already.
func LoadName(path string) string {
	if runtime.GOOS == "windows" && !dl.IsASCII(path) {
		// ggml reads the path in the ANSI code page. Windows finds an open library by its bare name.
		return filepath.Base(path)
	}
	return path
}

// Shadowed returns the libraries that the process has already loaded in place of the module's bundled ones.
func (m Module) Shadowed() []string {
	if len(m.Libraries) == 0 {
		return nil
	}
	return slices.DeleteFunc(dl.Mapped(), func(other string) bool {
		return !slices.ContainsFunc(m.Libraries, func(path string) bool {
			return strings.EqualFold(filepath.Base(path), filepath.Base(other)) && !strings.EqualFold(path, other)
		})
	})
}

// BLAS asks a loaded module whether it uses its own matrix products or its vendor's. Most have no such choice, and give "".
func (m Module) BLAS() string {
	library, err := dl.Open(m.Path)
	if err != nil {
		return ""
	}
	defer library.Close()
	if ask := library.Func("ggmlpack_blas"); ask != 0 {
		return dl.String(ask.Call())
	}
	return ""
}

// Load opens a module and registers it. One that registers under another backend's name is unloaded again.
func (g *API) Load(m Module) (_ Registry, err error) {
	for _, path := range m.Libraries {
		// A vendor's plug-in may need a driver that this host lacks. Whether that matters shows when the module opens.
		_, _ = dl.Open(path)
	}
	open := dl.Open
	if len(m.Libraries) == 0 && m.SDK {
		open = dl.OpenWithSDK
	}
	// ggml hides why a module does not open, so it gets one that is open already.
	library, err := open(m.Path)
	if err != nil {
		return Registry{}, err
	}
	// A module that works stays open for good, so that its devices outlive a binding's ggml_backend_unload.
	defer func() {
		if err != nil {
			library.Close()
		}
	}()
	if theirs := library.Func("ggml_init"); theirs != 0 && theirs != g.lookup("ggml_init") {
		return Registry{}, fmt.Errorf("%s is linked to another ggml, %s; use a module built for ggml %s",
			m.Path, theirs.File(), g.Version())
	}
	if library.Func("ggml_backend_init") == 0 {
		return Registry{}, fmt.Errorf(
			"%s is not a ggml module: it does not export ggml_backend_init, as one made with GGML_BACKEND_DL does", m.Path,
		)
	}
	registry := Registry{g, g.load.WithText(LoadName(m.Path))}
	if registry.Handle == 0 {
		return Registry{}, fmt.Errorf(
			"ggml %s refused %s: it did not start, cannot run on this machine, or was built for another ggml",
			g.Version(), m.Path,
		)
	}
	if got := registry.Name(); !strings.EqualFold(got, m.Family) && !strings.EqualFold(got, m.Registry) {
		g.unload.Call(registry.Handle)
		return Registry{}, fmt.Errorf("%s registers as %q, not as %s, and was unloaded; name the module of that backend",
			m.Path, got, m.Family)
	}
	return registry, nil
}
