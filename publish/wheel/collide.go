package wheel

import (
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

var (
	// tagFloor is the system's version in a platform tag.
	tagFloor = regexp.MustCompile(`^(manylinux|musllinux|macosx|android)(?:_\d+)+`)
	// finalZeros captures what comes before and after the zeros that end a version's numbers.
	finalZeros = regexp.MustCompile(`^(\d+(?:\.\d+)*?)(?:\.0)+([a-z].*|\.[a-z].*|)$`)
)

// fileName is what a wheel's name says.
type fileName struct{ project, version, platform string }

func parseFileName(name string) (fileName, bool) {
	stem, isWheel := strings.CutSuffix(name, ".whl")
	fields := strings.Split(stem, "-")
	if !isWheel || len(fields) < 5 {
		return fileName{}, false
	}
	platform := tagFloor.ReplaceAllString(fields[len(fields)-1], "$1")
	return fileName{project: dashed(fields[0]), version: fields[1], platform: platform}, true
}

// pinned returns the one spelling of all the versions that NAME==version installs: PEP 440 pads with zeros, and
// ignores a local part.
func pinned(version string) string {
	if normal, err := normalVersion(version); err == nil {
		version = normal
	}
	public, _, _ := strings.Cut(version, "+")
	return finalZeros.ReplaceAllString(public, "$1$2")
}

// collides reports whether installers would take the file of that name for the wheel, or for a part of its release.
func collides(w pkgfile.Package, name string) bool {
	ours, _ := parseFileName(w.Name)
	theirs, isWheel := parseFileName(name)
	if !isWheel || theirs.project != ours.project || pinned(theirs.version) != pinned(ours.version) {
		return false
	}
	// Under another spelling of the version, a wheel is another release's whatever its platform.
	return theirs.platform == ours.platform || theirs.version != ours.version
}
