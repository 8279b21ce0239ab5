package licenses

import (
	"regexp"
	"strings"
)

// usualNames gives the SPDX identifiers of the names that packages write in their place.
var usualNames = []struct {
	name *regexp.Regexp
	id   string
}{
	{regexp.MustCompile(`(?i)^(the )?apache( software)?( licen[cs]e)?,?[ -]*(version |v)?2(\.0)?( licen[cs]e)?$`), "Apache-2.0"},
	{regexp.MustCompile(`(?i)^(the )?MIT( licen[cs]e)?$`), "MIT"},
}

// SPDX returns the identifier of a licence that a package names in words. Any other statement stays as it is, unless
// it is a whole licence text.
func SPDX(stated string) string {
	const longestName = 200
	stated = strings.TrimSpace(stated)
	for _, usual := range usualNames {
		if usual.name.MatchString(stated) {
			return usual.id
		}
	}
	if len(stated) > longestName || stated == "UNKNOWN" {
		return ""
	}
	return stated
}
