package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/build/plan"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// PrintCells prints a grid of platform by backend. Each entry is a cost, or the number of a reason that stands below it.
func PrintCells(out io.Writer, result *jobs.Cells) {
	byPair := map[matrix.Cell][]plan.CellState{}
	used := map[string]bool{}
	for _, cell := range result.Cells {
		pair := matrix.Cell{Platform: cell.Platform, Backend: cell.Backend}
		byPair[pair] = append(byPair[pair], cell)
		used[string(cell.Platform)] = true
		used[string(cell.Backend)] = true
	}
	backends := slices.DeleteFunc(matrix.Backends(), func(backend matrix.Backend) bool { return !used[string(backend)] })
	rows := [][]string{{""}}
	for _, backend := range backends {
		rows[0] = append(rows[0], string(backend))
	}
	var reasons []string
	for _, platform := range matrix.Platforms() {
		if !used[string(platform)] {
			continue
		}
		row := []string{string(platform)}
		for _, backend := range backends {
			row = append(row, gridEntry(byPair[matrix.Cell{Platform: platform, Backend: backend}], &reasons))
		}
		rows = append(rows, row)
	}
	ui.Table(out, rows)
	fmt.Fprintln(
		out,
		"\nA time is the rough CPU time to build it here from nothing: all selected levels for cpu, and all GPU targets for a module.",
	)
	for i, reason := range reasons {
		fmt.Fprintf(out, "[%d] %s\n", i+1, reason)
	}
}

// gridEntry sums up the levels of one platform and backend, and adds their reasons to the list.
func gridEntry(cells []plan.CellState, reasons *[]string) string {
	var cost time.Duration
	var marks []string
	for _, cell := range cells {
		switch {
		case !cell.Buildable:
			if !slices.Contains(*reasons, cell.Reason) {
				*reasons = append(*reasons, cell.Reason)
			}
			if mark := fmt.Sprintf("[%d]", slices.Index(*reasons, cell.Reason)+1); !slices.Contains(marks, mark) {
				marks = append(marks, mark)
			}
		case cell.Backend == matrix.CPU:
			cost += cell.Cost
		default:
			cost = cell.Cost
		}
	}
	switch {
	case len(cells) == 0:
		return "-"
	case slices.ContainsFunc(cells, func(cell plan.CellState) bool { return cell.Buildable }):
		return ui.Rough(cost) + strings.Join(marks, "")
	}
	return strings.Join(marks, "")
}
