package rules

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// table is one kind of change, as rows of plain text under a row of headings.
type table struct {
	title string
	rows  [][]string
}

var changeTitles = [][2]string{
	{KindVersion, "Versions"},
	{KindBundle, "Bundles"},
	{KindDownload, "Downloads"},
	{KindRequirement, "Requirements"},
	{KindComponent, "Outside packages"},
	{KindPart, "Parts"},
	{KindFile, "Files"},
}

// tablesOf gives a table for each kind that has changes.
func tablesOf(changes []Change) []table {
	var tables []table
	for _, kind := range changeTitles {
		t := table{title: kind[1]}
		for _, change := range changes {
			if change.Kind != kind[0] {
				continue
			}
			headings, cells := change.row()
			if t.rows == nil {
				t.rows = [][]string{headings}
			}
			t.rows = append(t.rows, cells)
		}
		if t.rows != nil {
			tables = append(tables, t)
		}
	}
	return tables
}

func (c Change) row() (headings, cells []string) {
	const absent = "-"
	before := ui.Size(c.SizeBefore)
	after := ui.Size(c.SizeAfter)
	update := ui.Size(c.Update)
	switch c.What {
	case Added:
		before = absent
		update = absent
	case Removed:
		after = absent
	}
	switch c.Kind {
	case KindBundle:
		return []string{"Bundle", "Change"}, []string{c.Name, c.What}
	case KindDownload:
		return []string{"Customer", "First install", "Before", "Update"}, []string{c.Name, after, before, update}
	case KindRequirement:
		return []string{"Bundle", "Needs", "Before", "Now"},
			[]string{c.Bundle, c.Name, cmp.Or(c.Before, absent), cmp.Or(c.After, absent)}
	case KindPart:
		return []string{"Part", "Change", "Before", "Now"}, []string{c.Name, c.What, before, after}
	case KindFile:
		return []string{"File", "In", "Change", "Before", "Now"},
			[]string{c.Name, cmp.Or(c.Bundle, absent), c.What, before, after}
	}
	return []string{"Name", "Change", "Before", "Now"},
		[]string{c.Name, c.What, cmp.Or(c.Before, absent), cmp.Or(c.After, absent)}
}

// writeChanges writes the changes for a terminal.
func (r *Report) writeChanges(out io.Writer) {
	const shown = 40
	for _, t := range tablesOf(r.Changes) {
		fmt.Fprintln(out, t.title)
		var rows [][]string
		for _, cells := range t.rows[:min(len(t.rows), 1+shown)] {
			row := []string{""}
			for _, cell := range cells {
				row = append(row, printable(cell))
			}
			rows = append(rows, row)
		}
		ui.Table(out, rows)
		if more := len(t.rows) - 1 - shown; more > 0 {
			fmt.Fprintf(out, "  and %d more, which --json lists\n", more)
		}
		fmt.Fprintln(out)
	}
}

// WriteMarkdown writes a comparison for release notes: what users lose, and then what changed.
func (r *Report) WriteMarkdown(out io.Writer) {
	if losses := slices.Concat(r.Findings, r.Accepted); len(losses) > 0 {
		fmt.Fprint(out, "### Before you update\n\n")
		for _, finding := range losses {
			fmt.Fprintln(out, "-", markdownText(strings.TrimSpace(finding.Message+" "+finding.Reason)))
		}
		fmt.Fprintln(out)
	}
	for _, t := range tablesOf(r.Changes) {
		// Few readers want these long lists.
		folded := t.title == "Parts" || t.title == "Files"
		if folded {
			fmt.Fprintf(out, "<details><summary>%s (%d)</summary>\n\n", t.title, len(t.rows)-1)
		} else {
			fmt.Fprintf(out, "### %s\n\n", t.title)
		}
		for i, cells := range t.rows {
			for _, cell := range cells {
				fmt.Fprint(out, "| ", markdownText(cell), " ")
			}
			fmt.Fprintln(out, "|")
			if i == 0 {
				fmt.Fprintln(out, strings.Repeat("|---", len(cells))+"|")
			}
		}
		if folded {
			fmt.Fprint(out, "\n</details>\n")
		}
		fmt.Fprintln(out)
	}
}

// markdownMarks are the characters that could start markup, a link, a mention or a table's cell.
var markdownMarks = regexp.MustCompile("[][\\\\`*_<>|~&#@!$]")

func markdownText(text string) string { return markdownMarks.ReplaceAllString(printable(text), `\$0`) }
