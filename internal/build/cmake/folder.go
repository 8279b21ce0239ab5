package cmake

import (
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// StepsUseSelf reports whether steps start through ggmlpack itself, and so draw on the budget one by one and reuse
// objects. Windows lacks the link that this needs, so a tree there holds its share throughout.
const StepsUseSelf = runtime.GOOS != "windows"

// Folder holds a build tree.
type Folder string

func (f Folder) path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

// Source is the tree's own copy of the source.
func (f Folder) Source() string { return f.path("ggml") }

// Build is CMake's build folder.
func (f Folder) Build() string { return f.path("build") }

// Output holds the libraries and programs that the tree made.
func (f Folder) Output() string { return f.path("build", "bin") }

func (f Folder) hook() string    { return f.path("hook.cmake") }
func (f Folder) log() string     { return f.path("build.log") }
func (f Folder) trace() string   { return f.path("trace.json") }
func (f Folder) record() string  { return f.path("reads1.json") }
func (f Folder) gitDir() string  { return f.path("git") }
func (f Folder) linkDir() string { return f.path("link") }

func (f Folder) generation() string { return f.path("generation1.json") }

// core is a copy of the library that the core is linked by. Its path stays put when the core is built again.
func (f Folder) core(compiler *toolchains.Compiler) string {
	return f.path("link", LinkName(compiler, "ggml-base"))
}

// forcedImports is CMake code that makes the module import the vendor libraries that nothing else would find.
// It is written once the SDK is there, so the hook can only include it.
func (f Folder) forcedImports() string { return f.path("link", "runtime.cmake") }

// self leads to the running program by a path that stays put, so that Ninja sees the same commands after an upgrade.
// It is empty without [StepsUseSelf].
func (f Folder) self() string {
	if !StepsUseSelf {
		return ""
	}
	return f.path("ggmlpack")
}

// folders returns the tree's folder, and the name that keys give it. There is one folder for each project and set of
// tools. It is kept across changes of options, sources, ggml's version and the release's name, so that Ninja compiles
// only what they touch. The keyed name does change with the last two, and must, or every cached part would be lost.
func (d *draft) folders() (actual, keyed Folder) {
	identity := d.Compiler.Identity + d.SDK.Identity + d.Portable(strings.Join(d.Compiler.CXX, " "))
	folder := func(product string) Folder {
		id := fsutil.HashBytes([]byte(product + identity))
		return Folder(filepath.Join(d.cache, "work", strings.ReplaceAll(d.Name, "/", "-")+"-"+id[:8]))
	}
	if d.Source.GGMLDir == "." {
		return folder(""), folder(d.Source.Version)
	}
	// A file that cannot be read fails the build later, with a better message.
	project, _ := d.Source.Project()
	return folder("in " + project.Name), folder(d.Source.Version + " in " + d.Config.Name)
}
