package rules

import (
	"cmp"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
)

// Report is the outcome of an audit. Package audit describes the exported fields of the types here.
type Report struct {
	Findings, Accepted []Finding
	Groups             []Group
	Notes              []string
	Changes            []Change

	// files holds what a diff compares: each file, by the bundle that has it, or by "" in a foreign archive.
	files map[string][]bundles.File
	// index is set on the report of one release, and indexOnly if none of its parts was read.
	index     *bundles.Index
	indexOnly bool
}

// Severity says whether a finding fails the audit.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one fault of one file.
type Finding struct {
	Rule                        string
	Severity                    Severity
	File, Name, Message, Reason string
	Bundles                     []string
	// Cause is the same for the findings of a rule that one change would mend. Name stands in where it is empty.
	Cause string

	// version puts the highest floor first among the findings of one cause.
	version string
	// depth puts the shortest chain of importers first.
	depth int
}

// Group is binaries that are loaded together.
type Group struct {
	Name, Platform string
	Requires       []bundles.Requirement
	Binaries       []Binary
}

// Binary is a library or program, with where its imports were found.
type Binary struct {
	Path    string
	Imports []Import
}

// Import is one library that a binary loads.
type Import struct{ Name, From, Path, When string }

// Err returns nil if no error remains, and otherwise a [*FailedError] that tells the worst findings.
func (r *Report) Err() error { return failure(r.Findings) }

// ErrFor is [Report.Err] for the findings that touch one bundle of a release.
func (r *Report) ErrFor(bundle bundles.Bundle) error {
	return failure(
		slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool {
			return !slices.Contains(f.Bundles, bundle.String())
		}),
	)
}

func failure(findings []Finding) error {
	failures := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Severity != Error })
	if len(failures) == 0 {
		return nil
	}
	return &FailedError{failures}
}

// Merge adds one report to another.
func Merge(r, other *Report) {
	r.Findings = append(r.Findings, other.Findings...)
	r.Groups = append(r.Groups, other.Groups...)
	r.Notes = append(r.Notes, other.Notes...)
	if r.files == nil {
		r.files = map[string][]bundles.File{}
	}
	for owner, paths := range other.files {
		r.files[owner] = append(r.files[owner], paths...)
	}
}

// tidy sorts the findings, and makes one of those that several bundles or several ways of loading share.
func (r *Report) tidy() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Severity, b.Severity),
			cmp.Compare(slices.Index(ruleNames, a.Rule), slices.Index(ruleNames, b.Rule)),
			cmp.Compare(a.causeKey(), b.causeKey()),
			base.CompareVersions(b.version, a.version),
			cmp.Compare(a.depth, b.depth),
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Name, b.Name))
	})
	merged := []Finding{}
	place := map[[3]string]int{}
	for _, next := range r.Findings {
		key := [3]string{next.causeKey(), next.File, next.Name}
		if n, repeat := place[key]; repeat {
			merged[n].Bundles = distinct(slices.Concat(merged[n].Bundles, next.Bundles))
			continue
		}
		place[key] = len(merged)
		merged = append(merged, next)
	}
	r.Findings = merged
	r.Notes = distinct(r.Notes)
}

func (f Finding) causeKey() string {
	return string(f.Severity) + "\x00" + f.Rule + "\x00" + cmp.Or(f.Cause, f.Name)
}

// byCause splits sorted findings into runs of one cause.
func byCause(findings []Finding) [][]Finding {
	var causes [][]Finding
	for i, finding := range findings {
		if i == 0 || findings[i-1].causeKey() != finding.causeKey() {
			causes = append(causes, nil)
		}
		causes[len(causes)-1] = append(causes[len(causes)-1], finding)
	}
	return causes
}

// distinct drops repeats and keeps the order.
func distinct(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
