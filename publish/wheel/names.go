package wheel

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

var (
	// A name starts with a letter, since that of a Python module is made of it.
	validName  = regexp.MustCompile(`^[a-z]([a-z0-9-]*[a-z0-9])?$`)
	separators = regexp.MustCompile(`[-_.]+`)
	// validVersion has PEP 440's groups: release, pre-release and its number, two spellings of a post-release,
	// development release, local.
	validVersion = regexp.MustCompile(`^v?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|rc|c|preview|pre)[-_.]?(\d*))?` +
		`(?:-(\d+)|[-_.]?(post|rev|r)[-_.]?(\d*))?(?:[-_.]?(dev)[-_.]?(\d*))?(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)
	leadingZeros = regexp.MustCompile(`\b0+(\d+)\b`)
	phases       = map[string]string{"alpha": "a", "beta": "b", "c": "rc", "pre": "rc", "preview": "rc"}
)

func dashed(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

func underscored(name string) string { return strings.ReplaceAll(name, "-", "_") }

// normalName returns a name as indexes store it: llama.cpp is llama-cpp.
func normalName(name string) (string, error) {
	normal := dashed(strings.TrimSpace(name))
	if !validName.MatchString(normal) {
		return "", fault.Inputf(
			"%q cannot name a wheel; "+
				"give --prefix or wheel.name one that starts with a letter and has only letters, digits and . _ -",
			name,
		)
	}
	return normal, nil
}

// normalVersion returns a version as indexes store it: 1.1.1-rc.1 is 1.1.1rc1, and the packaging fix 1.1.1-2 is
// 1.1.1.post2.
func normalVersion(version string) (string, error) {
	m := validVersion.FindStringSubmatch(strings.ToLower(release.Dotted(version)))
	if m == nil {
		return "", fault.Inputf(
			"Python cannot take the version %q; "+
				"set version in ggmlpack.yaml to one such as 1.1.1, 1.1.1-2 or 1.1.1-rc.1, and build again",
			version,
		)
	}
	numbers := func(text string) string { return leadingZeros.ReplaceAllString(cmp.Or(text, "0"), "$1") }
	normal := numbers(m[1])
	if m[2] != "" {
		normal += cmp.Or(phases[m[2]], m[2]) + numbers(m[3])
	}
	if m[4]+m[5] != "" {
		normal += ".post" + numbers(m[4]+m[6])
	}
	if m[7] != "" {
		normal += ".dev" + numbers(m[8])
	}
	if m[9] != "" {
		normal += "+" + numbers(separators.ReplaceAllString(m[9], "."))
	}
	return normal, nil
}
