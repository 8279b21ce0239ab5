package packaging

import (
	"slices"
	"strings"
)

// archWords maps the usual names of an architecture to Go's, as package binfile gives them.
var archWords = map[string]string{
	"amd64":       "amd64",
	"x64":         "amd64",
	"win64":       "amd64",
	"arm64":       "arm64",
	"aarch64":     "arm64",
	"x86":         "386",
	"i386":        "386",
	"i586":        "386",
	"i686":        "386",
	"ia32":        "386",
	"arm":         "arm",
	"armv6":       "arm",
	"armv7":       "arm",
	"armv7l":      "arm",
	"armv7a":      "arm",
	"armhf":       "arm",
	"armel":       "arm",
	"armeabi":     "arm",
	"riscv64":     "riscv64",
	"ppc64":       "ppc64",
	"ppc64le":     "ppc64",
	"ppc64el":     "ppc64",
	"s390x":       "s390x",
	"loong64":     "loong64",
	"loongarch64": "loong64",
}

var twoWordArchs = strings.NewReplacer("x86_64", "amd64", "x86-64", "amd64", "aarch_64", "arm64", "arm_64",
	"arm64", "arm-64", "arm64")

func words(name string, inWord func(rune) bool) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return !inWord(r) })
}

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r == '+' }

func isAlphanumeric(r rune) bool { return r >= 'a' && r <= 'z' || r >= '0' && r <= '9' }

// ArchsIn returns the architectures that a name such as "linux-x86-64", "arm64-v8a" or "app-win-x64.zip" states.
func ArchsIn(name string) []string {
	var archs []string
	for _, word := range words(twoWordArchs.Replace(strings.ToLower(name)), isAlphanumeric) {
		if arch := archWords[word]; arch != "" && !slices.Contains(archs, arch) {
			archs = append(archs, arch)
		}
	}
	return archs
}
