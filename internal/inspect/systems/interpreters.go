package systems

import (
	"regexp"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

// interpreters load extensions, which import them by name.
var interpreters = base.ParseGlobs(
	`python3*.dll libpython3*.so* libpython3*.dylib libpypy*-c.dll node.exe libnode.* jvm.dll libjvm.*`,
)

// IsInterpreter reports whether an import names the program that loads the importer as an extension.
func IsInterpreter(name string) bool { return interpreters.Match(name) }

var foreignSymbols = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(` +
		// Drivers.
		`(cu|vk|cl|ze[lst]?|nvml|gl|egl|drm)[A-Z]|amdgpu_|` +
		// The program that loads an extension provides its own interface.
		`_?Py|(napi|node|uv|JNI|lua|luaL|rb|Rf|R|zend|Tcl)_|_ZNK?(2v8|4node))`)
})

// IsDriverOrInterpreterSymbol reports a name of an interface that no table lists, as its libraries differ
// from host to host.
func IsDriverOrInterpreterSymbol(name string) bool { return foreignSymbols().MatchString(name) }
