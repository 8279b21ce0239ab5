// Package licenses recognises licence texts, and the notices that source files carry.
package licenses

import (
	"path"
	"regexp"
	"strings"
)

var (
	licenseName = regexp.MustCompile(
		`(?i)licen[cs]e|eula|copying|copyright|notice|third.?party|credist|runtime.library.exception`,
	)
	codeName = regexp.MustCompile(
		`(?i)\.(so(\.[0-9][0-9a-z]*)*|dll|dylib|pyd|node|exe|a|lib|h|hpp|c|cc|cpp|py|pyc|cmake|sh|bat)$`,
	)
)

// Named reports whether a path is named like a licence text, or lies in a folder of them.
// Code that merely has such a word in its name does not count.
func Named(name string) bool {
	return licenseName.MatchString(name) && !codeName.MatchString(name) && !strings.HasPrefix(path.Base(name), "._")
}
