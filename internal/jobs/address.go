package jobs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
)

var hostName = regexp.MustCompile(
	`^(localhost|([a-z0-9-]+\.){2,}[a-z]+|[a-z0-9-]+\.(com|dev|io|net|org)|(\d+\.){3}\d+)$`,
)

// checkFolder refuses to make a folder of what was meant as a registry's or a feed's address.
func checkFolder(dir string) error {
	if filepath.VolumeName(dir) != "" || strings.HasPrefix(dir, "/") || strings.HasPrefix(dir, ".") {
		return nil
	}
	first, _, nested := strings.Cut(dir, "/")
	if _, absent := os.Stat(first); strings.Contains(dir, ":") || nested && absent != nil && hostName.MatchString(first) {
		return fault.Inputf(
			"%q looks like an address; `ggmlpack publish` takes %s, and a folder of that name is written with ./ in front",
			redact.URLs(dir), Destinations(),
		)
	}
	return nil
}
