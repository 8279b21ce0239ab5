package npm

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// longestName leaves room in npm's 214 characters for what the other packages add to the name.
const longestName = 160

var (
	validName = regexp.MustCompile(`^(@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*$`)
	// packagingFix captures a version's first three numbers, and its fourth.
	packagingFix = regexp.MustCompile(`^([vV]?\d+\.\d+\.\d+)\.(\d+)$`)
	notInName    = regexp.MustCompile(`[^a-z0-9._-]+`)
)

// normalName returns a name in lower case, as registries demand.
func normalName(name string) (string, error) {
	normal := strings.ToLower(strings.TrimSpace(name))
	if !validName.MatchString(normal) || len(normal) > longestName {
		return "", fault.Inputf("%q cannot name an npm package; give --prefix or npm.name one such as my-app or "+
			"@team/my-app, with at most %d letters, digits and . _ -", name, longestName)
	}
	return normal, nil
}

// nameOf returns the name of one of the release's packages. The words say what it holds.
func (p *plan) nameOf(words ...string) string {
	fields := []string{p.Name}
	for _, word := range words {
		if word != "" {
			fields = append(fields, notInName.ReplaceAllString(strings.ToLower(word), "-"))
		}
	}
	return strings.Join(fields, "-")
}

// normalVersion returns a version as npm stores it, with three numbers and nothing after a plus sign. A packaging fix
// has no room for its fourth number, so 1.1.1.2 is 1.1.1-fix.2.
func normalVersion(version string) (string, error) {
	text := packagingFix.ReplaceAllString(release.Dotted(version), "$1-fix.$2")
	text, _, _ = strings.Cut(strings.TrimLeft(text, "vV"), "+")
	parsed, err := semver.NewVersion(text)
	if err != nil {
		return "", fault.Inputf("npm cannot take the version %q; set version in ggmlpack.yaml to one such as 1.1.1, "+
			"1.1.1.2 or 1.1.1-rc.1, and build again", version)
	}
	return parsed.String(), nil
}

// fileName returns the name that `npm pack` gives a package's file.
func fileName(name, version string) string {
	return strings.ReplaceAll(strings.TrimPrefix(name, "@"), "/", "-") + "-" + version + ".tgz"
}

// system holds the keys by which npm picks the packages for a machine.
type system struct {
	OS   []string `json:"os,omitempty"`
	CPU  []string `json:"cpu,omitempty"`
	Libc []string `json:"libc,omitempty"`
}

func systemOf(platform matrix.Platform) system {
	s := system{OS: []string{platform.OS()}, CPU: []string{platforms.Of(platform).Arch.RID}}
	switch {
	case platform.OS() == "windows":
		s.OS = []string{"win32"}
	case platform.Musl():
		s.Libc = []string{"musl"}
	case platform.OS() == "linux":
		s.Libc = []string{"glibc"}
	}
	return s
}
