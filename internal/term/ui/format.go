package ui

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// Table writes rows in aligned columns. On a terminal, a last column that is too long wraps between words.
func Table(out io.Writer, rows [][]string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush()
	for line := range strings.Lines(text.String()) {
		line := strings.TrimRight(line, " \n")
		indent := 0
		if gap := strings.LastIndex(line, "  "); gap >= 0 {
			indent = utf8.RuneCountInString(line[:gap]) + 2
		}
		fmt.Fprintln(out, hang(line, indent, Width(out)))
	}
}

// Size renders a count of bytes in decimal units.
func Size(bytes int64) string {
	switch {
	case bytes >= 1e9:
		return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
	case bytes >= 1e6:
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	case bytes >= 1e3:
		return fmt.Sprintf("%.0f kB", float64(bytes)/1e3)
	default:
		return fmt.Sprintf("%d B", bytes)
	}
}

var sizePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?$`)

// ParseSize reads a size such as "250MB" or "1.5 GiB".
func ParseSize(text string) (bytes int64, ok bool) {
	parts := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return 0, false
	}
	size, _ := strconv.ParseFloat(parts[1], 64)
	for range map[string]int{"k": 1, "m": 2, "g": 3, "t": 4}[parts[2]] {
		size *= map[string]float64{"": 1000, "i": 1024}[parts[3]]
	}
	return int64(size), size < 1e15
}
