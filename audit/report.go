package audit

import (
	"io"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// Report is the outcome of an audit.
type Report struct {
	// Findings are sorted worst first. They leave out those that the policy accepts, which are in Accepted.
	Findings []Finding `json:"findings"`
	Accepted []Finding `json:"accepted,omitempty"`
	Groups   []Group   `json:"groups,omitempty"`
	// Notes say how a check was made, or why it could not be.
	Notes []string `json:"notes,omitempty"`
	// Changes are set by [Diff].
	Changes []Change `json:"changes,omitempty"`
}

// Change is one difference between two inputs.
type Change struct {
	// Kind is "version", "bundle", "download", "requirement", "component", "part" or "file".
	Kind string `json:"kind"`
	// What is "added", "removed" or "changed". A download may also be "unchanged".
	What string `json:"what"`
	// Bundle is the bundle, part or folder that the thing is in, where it has one.
	Bundle string `json:"bundle,omitempty"`
	Name   string `json:"name"`
	// Before and After are the values of a version, a requirement or a component.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// SizeBefore and SizeAfter are in bytes. For a download they are those of a first install.
	SizeBefore int64 `json:"size_before,omitempty"`
	SizeAfter  int64 `json:"size_after,omitempty"`
	// Update is the most that a customer of the old release downloads to get the new one.
	Update int64 `json:"update,omitempty"`
}

// Severity says whether a finding fails the audit.
type Severity string

// The severities. Only an error fails the audit.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one fault of one file.
type Finding struct {
	// Rule is a stable name, such as [RuleMissingLibrary].
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// File is the path, within the bundle, of the file at fault.
	File string `json:"file"`
	// Name is what the finding is about: a library, a symbol, a version or a GPU target.
	Name    string `json:"name"`
	Message string `json:"message"`
	// Bundles lists the bundles of a release that the finding touches, as [bundles.Bundle.String] names them.
	Bundles []string `json:"bundles,omitempty"`
	// Reason is the policy's, on an accepted finding.
	Reason string `json:"reason,omitempty"`

	// cause is the same for the findings of a rule that one change would mend.
	cause string
}

// Group is binaries that are loaded together: a bundle of a release, or one folder of anything else.
type Group struct {
	Name string `json:"name"`
	// Platform is a name such as "linux-x64".
	Platform string `json:"platform"`
	// Requires is what the binaries need of the host, as read from them.
	Requires []bundles.Requirement `json:"requires,omitempty"`
	Binaries []Binary              `json:"binaries"`
}

// Binary is a library or program, with where its imports were found.
type Binary struct {
	Path    string   `json:"path"`
	Imports []Import `json:"imports,omitempty"`
}

// Import is one library that a binary loads.
type Import struct {
	Name string `json:"name"`
	// From is "bundle", "companion", "baseline", "host", "dependency" or "missing".
	From string `json:"from"`
	// Path is where it was found.
	Path string `json:"path,omitempty"`
	// When is "delayed", "weak" or "run-time" for a library that is not simply loaded with its importer.
	When string `json:"when,omitempty"`
}

// Err returns nil if no error remains, and otherwise a [*FailedError] that tells the worst findings.
func (r *Report) Err() error { return failed(r.internal().Err()) }

// ErrFor is [Report.Err] for the findings that touch one bundle of a release.
func (r *Report) ErrFor(bundle bundles.Bundle) error { return failed(r.internal().ErrFor(bundle)) }

// WriteText writes the report for a person: worst first, and each cause once however many files share it.
func (r *Report) WriteText(out io.Writer) { r.internal().WriteText(out) }

// WriteTree writes each binary that nothing else loads, with all that it loads and where that was found.
func (r *Report) WriteTree(out io.Writer) { r.internal().WriteTree(out) }

// WriteMarkdown writes the report of [Diff] for release notes: what users lose, and then what changed.
func (r *Report) WriteMarkdown(out io.Writer) { r.internal().WriteMarkdown(out) }
