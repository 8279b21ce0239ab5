package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
)

const rulesPage = "https://github.com/ggmlpack/ggmlpack/blob/main/docs/audit.md"

type object = map[string]any

// printSARIF writes the reports as one run of SARIF 2.1.0.
func printSARIF(out io.Writer, audited *jobs.Audited) {
	var names []string
	rules := []object{}
	results := []object{}
	notes := []object{}
	for i, report := range audited.Reports {
		for _, finding := range slices.Concat(report.Findings, report.Accepted) {
			if !slices.Contains(names, finding.Rule) {
				names = append(names, finding.Rule)
				rules = append(rules, object{"id": finding.Rule, "helpUri": rulesPage + "#" + finding.Rule})
			}
			result := object{
				"ruleId":              finding.Rule,
				"ruleIndex":           slices.Index(names, finding.Rule),
				"level":               finding.Severity,
				"message":             sarifText(finding.Message),
				"locations":           []object{sarifLocation(audited.Inputs[i], finding)},
				"partialFingerprints": object{"finding/v1": fmt.Sprintf("%s %q %q", finding.Rule, finding.File, finding.Name)},
				"properties":          object{"name": finding.Name, "bundles": append([]string{}, finding.Bundles...)},
			}
			if finding.Reason != "" {
				result["suppressions"] = []object{{"kind": "external", "justification": finding.Reason}}
			}
			results = append(results, result)
		}
		for _, note := range report.Notes {
			notes = append(notes, object{"level": "note", "message": sarifText(note)})
		}
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	// The writer remembers a failed write.
	_ = encoder.Encode(
		object{
			"version": "2.1.0",
			"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
			"runs": []object{
				{
					"tool": object{
						"driver": object{
							"name":           "ggmlpack",
							"version":        cmp.Or(version(), "unknown"),
							"informationUri": rulesPage,
							"rules":          rules,
						},
					},
					"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": notes}},
					"results":     results,
				},
			},
		},
	)
}

// sarifText doubles braces, which would otherwise mark a placeholder.
func sarifText(text string) object {
	return object{"text": strings.NewReplacer("{", "{{", "}", "}}").Replace(text)}
}

// sarifLocation points at the file if it lies on disk, and otherwise at the input that holds it.
func sarifLocation(input string, finding audit.Finding) object {
	uri := input
	if !strings.Contains(input, "://") {
		if _, err := os.Lstat(filepath.Join(input, finding.File)); err == nil {
			input = filepath.Join(input, finding.File)
		}
		address := url.URL{Path: filepath.ToSlash(filepath.Clean(input))}
		if filepath.IsAbs(input) {
			address.Scheme = "file"
			address.Path = "/" + strings.TrimPrefix(address.Path, "/")
		}
		uri = address.String()
	}
	location := object{"physicalLocation": object{"artifactLocation": object{"uri": uri}}}
	if finding.File != "" {
		location["logicalLocations"] = []object{{"fullyQualifiedName": finding.File, "kind": "module"}}
	}
	return location
}
