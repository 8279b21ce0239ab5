package harvest

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// Output describes the files of a compiled part's cache entry. Later releases read it, so fields may only be added.
type Output struct {
	// Entry is nil until the part is in the cache.
	Entry *cache.Entry `json:"-"`
	// Files are in load order.
	Files []File `json:"files"`
	// Link is the file that modules link against, in a core.
	Link       string              `json:"link,omitempty"`
	Defines    map[string]string   `json:"defines,omitempty"`
	Components []bundles.Component `json:"components,omitempty"`
	// ForcedImports is the [ForcedImports.Text] that the module was linked with.
	ForcedImports string `json:"forcedImports,omitempty"`
	ProjectOutput
}

// File is one file of a part, under its path in the bundle.
type File struct {
	Path string       `json:"path"`
	Role bundles.Role `json:"role"`
}

// Path returns where one of the part's files lies in the cache.
func (o *Output) Path(file string) string { return o.Entry.Path(entryName(file)) }

// ModulePath returns where the module of a backend's part lies in the cache.
func (o *Output) ModulePath() string {
	at := slices.IndexFunc(o.Files, func(file File) bool { return file.Role == bundles.RoleModule })
	return o.Path(o.Files[at].Path)
}

// SymbolsPath returns where the symbols of one of the part's files lie in the cache, or "" if it has none.
func (o *Output) SymbolsPath(file string) string {
	if o.Entry.Files[entryName(file)+release.DebugSuffix] == "" {
		return ""
	}
	return o.Path(file) + release.DebugSuffix
}

// entryName is where a file of a part lies in its flat cache entry.
func entryName(partPath string) string { return strings.ReplaceAll(path.Clean(partPath), "/", "_") }

// StructDefine matches the definitions that size ggml's structures.
var StructDefine = regexp.MustCompile(`[-/]D(GGML_MAX_(?:NAME|DIMS|SRC|OP_PARAMS|PARAMS|N_THREADS))=(\w+)`)

// ABI returns what the part must share with the others of its platform. spec is the one that built it.
func (o *Output) ABI(spec *cmake.Spec) bundles.ABI {
	abi := bundles.ABI{Compiler: spec.Compiler.ABI, Defines: map[string]string{}, Naming: spec.Naming.String()}
	maps.Copy(abi.Defines, o.Defines)
	for name, value := range spec.Config.Defines {
		// A value such as 64*2 cannot be read back from the commands.
		isNumber := strings.Trim(value, "0123456789") == ""
		if !isNumber && StructDefine.MatchString("-D"+name+"=0") {
			abi.Defines[name] = value
		}
	}
	return abi
}
