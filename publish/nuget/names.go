package nuget

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

var (
	validID      = regexp.MustCompile(`^\w+([.-]\w+)*$`)
	validVersion = regexp.MustCompile(
		`^[vV]?(\d{1,9}(?:\.\d{1,9}){0,3})((?:-` + label + `(?:\.` + label + `)*)?)(?:\+[0-9A-Za-z.-]+)?$`,
	)
	word = regexp.MustCompile(`[A-Za-z0-9]+`)
)

// label is one field of a pre-release, in which a number has no leading zero.
const label = `(?:0|[1-9]\d*|\d*[A-Za-z-][0-9A-Za-z-]*)`

const longestID = 100

// normalize returns a version as feeds store it: 1.01 is 1.1.0, and 1.1.1.0+build is 1.1.1, and b6123 is 0.0.6123.
func normalize(version string) (string, error) {
	match := validVersion.FindStringSubmatch(release.Dotted(version))
	if match == nil {
		return "", fault.Inputf(
			"NuGet cannot take the version %q; "+
				"set version in ggmlpack.yaml to one such as 1.1.1, 1.1.1.2 or 1.1.1-rc.1, and build again",
			version,
		)
	}
	var numbers [4]int
	for i, field := range strings.Split(match[1], ".") {
		numbers[i], _ = strconv.Atoi(field)
	}
	dotted := fmt.Sprintf("%d.%d.%d.%d", numbers[0], numbers[1], numbers[2], numbers[3])
	return strings.TrimSuffix(dotted, ".0") + match[2], nil
}

func checkID(id string) error {
	if !validID.MatchString(id) || len(id) > longestID {
		return fault.Inputf(
			"%q cannot name a NuGet package; "+
				"use a prefix of letters, digits and _, joined by . or -, that keeps names within %d characters",
			id, longestID,
		)
	}
	return nil
}

// pascal turns "my-app" into "MyApp".
func pascal(text string) string {
	var joined strings.Builder
	for _, w := range word.FindAllString(text, -1) {
		joined.WriteString(strings.ToUpper(w[:1]) + w[1:])
	}
	return joined.String()
}

// percentEscape writes each byte other than a letter, a digit or one of ._-/ as %XX. Both a package's entry names and
// MSBuild undo that, and what is left means nothing special to them or to XML.
func percentEscape(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' || strings.IndexByte("._-/", b) >= 0 {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	return escaped.String()
}

// msbuildEscape is [percentEscape] for MSBuild, which decodes each %XX as a character of its own and so must see the
// rest of Unicode as it is.
func msbuildEscape(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if r < 0x80 {
			escaped.WriteString(percentEscape(string(r)))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
