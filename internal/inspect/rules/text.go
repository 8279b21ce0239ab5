package rules

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// WriteText writes the report for a person: worst first, and each cause once however many files share it.
func (r *Report) WriteText(out io.Writer) {
	r.writeChanges(out)
	counts := map[Severity]int{}
	for _, same := range byCause(r.Findings) {
		counts[same[0].Severity]++
		writeCause(out, same)
	}
	for _, same := range byCause(r.Accepted) {
		fmt.Fprintln(out, printable(fmt.Sprintf("accepted %s: %s (%s)", same[0].Rule, same[0].Name, same[0].Reason)))
	}
	var rows [][]string
	binaries := 0
	for _, group := range r.Groups {
		binaries += len(group.Binaries)
		rows = append(rows, []string{printable(group.title()), printable("needs " + needs.Describe(group.Requires))})
	}
	const shown = 20
	ui.Table(out, rows[:min(len(rows), shown)])
	if len(rows) > shown {
		fmt.Fprintf(out, "and %s, which --json lists\n", count(len(rows)-shown, "more folder"))
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, "note:", printable(note))
	}
	summary := count(counts[Error], "error") + ", " + count(counts[Warning], "warning")
	if binaries > 0 {
		summary += " in " + count(binaries, "file")
	}
	fmt.Fprintln(out, summary)
}

func writeCause(out io.Writer, same []Finding) {
	first := same[0]
	var files, names, touched []string
	for _, finding := range same {
		files = append(files, finding.File)
		names = append(names, finding.Name)
		touched = append(touched, finding.Bundles...)
	}
	fmt.Fprintf(out, "%s %s: %s\n", first.Severity, first.Rule, printable(first.Message))
	for _, line := range []struct {
		label string
		items []string
	}{{"likewise", distinct(names)[1:]}, {"also in", distinct(files)[1:]}, {"bundles", distinct(touched)}} {
		if len(line.items) > 0 {
			fmt.Fprintf(out, "    %s: %s\n", line.label, printable(some(line.items)))
		}
	}
	fmt.Fprintln(out)
}

// WriteTree writes each binary that nothing else loads, with all that it loads and where that was found.
func (r *Report) WriteTree(out io.Writer) {
	everywhere := map[string]Binary{}
	for _, group := range r.Groups {
		for _, binary := range group.Binaries {
			everywhere[binary.Path] = binary
		}
	}
	for _, group := range r.Groups {
		fmt.Fprintln(out, printable(group.title()))
		imported := map[string]bool{}
		for _, binary := range group.Binaries {
			// Bundles of a release have files of the same path.
			everywhere[binary.Path] = binary
			for _, i := range binary.Imports {
				imported[i.Path] = true
			}
		}
		shown := map[string]bool{}
		// The second pass reaches libraries that import each other in a circle.
		for _, rootsOnly := range []bool{true, false} {
			for _, binary := range group.Binaries {
				if !shown[binary.Path] && (!rootsOnly || !imported[binary.Path]) {
					fmt.Fprintln(out, "  "+printable(binary.Path))
					writeBranch(out, "  ", binary, everywhere, shown)
				}
			}
		}
		fmt.Fprintln(out)
	}
}

func writeBranch(out io.Writer, indent string, binary Binary, all map[string]Binary, shown map[string]bool) {
	shown[binary.Path] = true
	for i, imported := range binary.Imports {
		branch := "├── "
		deeper := "│   "
		if i == len(binary.Imports)-1 {
			branch = "└── "
			deeper = "    "
		}
		line := imported.Name
		if imported.Path != "" && imported.Path != imported.Name {
			line += " => " + imported.Path
		}
		child, known := all[imported.Path]
		marks := slices.DeleteFunc([]string{imported.From, imported.When}, func(mark string) bool {
			return mark == "" || mark == fromBundle
		})
		if shown[imported.Path] && len(child.Imports) > 0 {
			marks = append(marks, "see above")
		}
		if len(marks) > 0 {
			line += " [" + strings.Join(marks, ", ") + "]"
		}
		fmt.Fprintln(out, indent+branch+printable(line))
		if known && !shown[imported.Path] {
			writeBranch(out, indent+deeper, child, all, shown)
		}
	}
}

func (g Group) title() string {
	switch {
	case strings.HasPrefix(g.Name, g.Platform+"/"):
		return g.Name
	case g.Name == ".":
		return g.Platform
	}
	return g.Name + " (" + g.Platform + ")"
}

func targetNames(targets []bundles.GPUTarget) []string {
	var names []string
	for _, target := range targets {
		names = append(names, target.Name)
	}
	return names
}

// some lists the first few items.
func some(items []string) string {
	const shown = 4
	if len(items) <= shown+1 {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// printable keeps names from a stranger's files from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
