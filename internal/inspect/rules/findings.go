package rules

import (
	"fmt"

	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
)

// findings collects what the checks of one tree find.
type findings struct {
	report Report
	// listings tells which bundles a finding about a file touches.
	listings map[string]indexEntry
	// leftToDependencies names the libraries that a package's dependencies are trusted to have.
	leftToDependencies []string
}

// flag records an error about a file. The caller may adjust the result until the next finding is recorded.
func (out *findings) flag(rule, file, name, format string, args ...any) *Finding {
	out.report.Findings = append(out.report.Findings, Finding{
		Rule:     rule,
		Severity: Error,
		File:     file,
		Name:     name,
		Message:  fmt.Sprintf(format, args...),
		Bundles:  distinct(bundleNames(out.listings[file].bundles)),
	})
	return &out.report.Findings[len(out.report.Findings)-1]
}

// refuse records that the system's loader turns a file away. name is a stable word for the test that fails.
func (out *findings) refuse(l loadedLibrary, name, format string, args ...any) *Finding {
	loader := map[systems.System]string{
		systems.Android: "Android",
		systems.Darwin:  "macOS",
		systems.Windows: "Windows",
		systems.Glibc:   "glibc",
		systems.Musl:    "musl",
	}
	return out.flag(RuleUnloadableFile, l.file.Path, name, "%s cannot load %s: %s.",
		loader[l.process.System], l.file.Path, fmt.Sprintf(format, args...))
}

// note records how a check was made, or why it could not be.
func (out *findings) note(format string, args ...any) {
	out.report.Notes = append(out.report.Notes, fmt.Sprintf(format, args...))
}

func (f *Finding) warnIf(mild bool) {
	if mild {
		f.Severity = Warning
	}
}
