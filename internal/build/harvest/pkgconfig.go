package harvest

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// pkgConfig is one library's file for pkg-config. Its paths start from the file, so the folder may be moved.
type pkgConfig struct {
	name, version string
	// requires is another such file's name, or "".
	requires    string
	definitions []string
	// libraries are names as -l takes them.
	libraries []string
}

// pkg-config splits flags as a shell does, and # starts a comment.
var pkgConfigSpecial = regexp.MustCompile(`[\s"'\\#]`)

func (p pkgConfig) file(platform matrix.Platform) release.Input {
	var text strings.Builder
	fmt.Fprintf(&text, "prefix=${pcfiledir}/../..\nlibdir=%s\nincludedir=${prefix}/include\n\n",
		path.Join("${prefix}", libnames.InBundle(platform, "")))
	fmt.Fprintf(&text, "Name: %[1]s\nDescription: %[1]s, with backends that are loaded at run time\nVersion: %s\n",
		p.name, p.version)
	if p.requires != "" {
		fmt.Fprintf(&text, "Requires: %s\n", p.requires)
	}
	text.WriteString("Cflags: -I${includedir}")
	for _, definition := range p.definitions {
		text.WriteString(" -D" + pkgConfigSpecial.ReplaceAllString(definition, `\$0`))
	}
	text.WriteString("\nLibs: -L${libdir} -l" + strings.Join(p.libraries, " -l") + "\n")
	return devFile("lib/pkgconfig/"+p.name+".pc", text.String())
}

var libraryName = regexp.MustCompile(`^(?:lib)?(.*?)(?:\.so(?:\.\d+)*|(?:\.\d+)*\.dylib|\.dll)$`)

// linkName returns what -l takes for a library's file.
func linkName(file string) string { return libraryName.ReplaceAllString(path.Base(file), "$1") }
