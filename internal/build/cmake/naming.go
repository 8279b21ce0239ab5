package cmake

import (
	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// LinkName is the name that a linker finds for -lTARGET.
func LinkName(compiler *toolchains.Compiler, target string) string {
	switch {
	case compiler.ABI == toolchains.ABIMSVC:
		return target + ".lib"
	case compiler.Platform.OS() == "windows":
		return "lib" + target + ".dll.a"
	case compiler.Platform.OS() == "darwin":
		return "lib" + target + ".dylib"
	default:
		return "lib" + target + ".so"
	}
}

// Naming is how a release names the core's libraries.
type Naming struct {
	// prefix, such as "acme-", lets two products' copies of ggml share a process.
	prefix string
	// version is ggml's, or empty for names without one.
	version string
}

// String is the naming as the index states it.
func (n Naming) String() string {
	if n.version == "" {
		return "unversioned"
	}
	return n.prefix
}

// Stem is the name of one of the core's targets in this release, without the platform's "lib" or suffix.
func (n Naming) Stem(target string) string { return n.prefix + target }

// Library is the file name of one of the core's targets.
func (s *Spec) Library(target string) string {
	return libnames.Library(s.Platform, s.Naming.Stem(target), s.Naming.version)
}

// Link is the file by which a linker finds one of the core's targets.
func (s *Spec) Link(target string) string { return LinkName(s.Compiler, s.Naming.Stem(target)) }

func namingOf(cfg *config.Config, tree *source.Tree) Naming {
	names := Naming{version: tree.Version}
	if cfg.Linked {
		names.version = ""
	}
	if cfg.LibraryPrefix != "" {
		names.prefix = cfg.LibraryPrefix + "-"
	}
	return names
}
