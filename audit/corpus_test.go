package audit_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func fetch(t *testing.T, registry, platform, spec string) string {
	switch registry {
	case "pypi":
		return published.Wheel(t, platform, spec)
	case "npm":
		return published.NPM(t, spec)
	case "maven":
		return published.Maven(t, spec)
	case "debian":
		return published.Debian(t, platform, "amd64", spec)
	}
	return published.Conda(t, platform, spec)
}

// repaired matches what auditwheel, delocate and delvewheel leave in a wheel.
var repaired = regexp.MustCompile(`(?m)[^/]\.libs/|/\.dylibs/|dist-info/DELVEWHEEL$`)

// TestRealCorpus audits published packages, and has other programs confirm each import and each error.
func TestRealCorpus(t *testing.T) {
	testkit.Full(t)
	counts := map[string]int{}
	for line := range strings.Lines(string(testlibs.Read(t, "testdata/corpus.txt"))) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		set := fields[0]
		registry := fields[1]
		platform := fields[2]
		spec := fields[3]
		t.Run(strings.Join(fields, " "), func(t *testing.T) {
			file := fetch(t, registry, platform, spec)
			report := run(t, file)
			dir := published.Unpack(t, file, t.TempDir())
			counts["packages, "+set]++
			counts["packages from "+registry]++
			for _, group := range report.Groups {
				for _, binary := range group.Binaries {
					counts["binaries for "+regexp.MustCompile(`-[a-z0-9]+$`).ReplaceAllString(group.Platform, "")]++
					compareImports(t, group.Platform, join(dir, binary.Path), binary)
				}
			}
			for _, finding := range report.Findings {
				if finding.Severity == audit.Error {
					counts["errors, "+set]++
					counts["errors of "+finding.Rule]++
					confirm(t, dir, finding)
				}
			}
			if report.Err() != nil {
				counts["packages with errors"]++
			}
			if filepath.Ext(file) == ".whl" && repaired.MatchString(testlibs.Command(t, "unzip", "-Z1", file)) {
				counts["repaired wheels"]++
				if report.Err() != nil {
					t.Error(report.Err())
				}
			}
			must(t, os.RemoveAll(dir))
		})
	}
	var lines []string
	for name, count := range counts {
		lines = append(lines, name+": "+strconv.Itoa(count))
	}
	t.Log("\n" + strings.Join(slices.Sorted(slices.Values(lines)), "\n"))
}
