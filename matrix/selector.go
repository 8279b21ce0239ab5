package matrix

import (
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

// Cell is one point of the matrix.
type Cell struct {
	Platform Platform `json:"platform"`
	Backend  Backend  `json:"backend"`
	Level    string   `json:"level"`
}

// Cells lists every combination of a platform, a backend and a level of that platform, whether or not it can be built.
func Cells() []Cell {
	var cells []Cell
	for _, platform := range Platforms() {
		levels := Levels(platform)
		for _, backend := range Backends() {
			for _, level := range levels {
				cells = append(cells, Cell{Platform: platform, Backend: backend, Level: level.Name})
			}
		}
	}
	return cells
}

// String returns the cell as platform/backend/level.
func (c Cell) String() string { return strings.Join(c.fields(), "/") }

func (c Cell) fields() []string { return []string{string(c.Platform), string(c.Backend), c.Level} }

// Selector is a cell with globs. Fields left off the end mean all.
type Selector struct {
	typed  string
	fields []string
}

// ParseSelector reads text such as "linux-x64/cpu" or "*/cuda*", in any letter case and with the usual spellings.
// "all" selects every cell.
func ParseSelector(text string) (Selector, error) {
	trimmed := strings.TrimSuffix(strings.TrimSpace(text), "/")
	fields := strings.Split(trimmed, "/")
	if len(fields) > 3 || slices.Contains(fields, "") {
		return Selector{}, fault.Inputf(
			"selector %q is not PLATFORM[/BACKEND[/LEVEL]]; an example is linux-x64/cpu/haswell", text,
		)
	}
	for i, canonical := range []func(string) string{canonicalPlatform, canonicalBackend, canonicalLevel}[:len(fields)] {
		fields[i] = canonical(fields[i])
		switch {
		case fields[i] == "all":
			fields[i] = "*"
		case i == 0 && slices.Contains([]string{"linux", "linux-musl", "win", "osx", "android"}, fields[i]):
			fields[i] += "-*"
		case i == 1 && isFamily(fields[i]):
			fields[i] += "*"
		}
		if _, err := path.Match(fields[i], ""); err != nil {
			return Selector{}, fault.Inputf("selector %q has a broken glob; close each [ with ]", text)
		}
	}
	return Selector{typed: trimmed, fields: fields}, nil
}

// String returns the selector as it was typed.
func (s Selector) String() string { return s.typed }

// Matches reports whether the selector covers the cell.
func (s Selector) Matches(c Cell) bool {
	fields := c.fields()
	for i, pattern := range s.fields {
		if ok, _ := path.Match(pattern, fields[i]); !ok {
			return false
		}
	}
	return true
}

// Outright reports whether the selector names a platform and a backend without a glob.
func (s Selector) Outright() bool {
	return len(s.fields) >= 2 && !strings.ContainsAny(s.fields[0]+s.fields[1], "*?[")
}

// Select returns the cells that the selector covers. If there is none, the error names the nearest selector that has some.
func (s Selector) Select(cells []Cell) ([]Cell, error) {
	selected := slices.DeleteFunc(slices.Clone(cells), func(c Cell) bool { return !s.Matches(c) })
	if len(selected) > 0 {
		return selected, nil
	}
	if len(cells) == 0 {
		return nil, fault.Inputf("selector %q matches nothing: the matrix is empty", s.typed)
	}
	return nil, fault.Inputf("selector %q matches nothing; did you mean %q?", s.typed, s.nearest(cells))
}

func (s Selector) nearest(cells []Cell) string {
	if len(s.fields) == 1 {
		backend := canonicalBackend(s.typed)
		hasBackend := func(c Cell) bool { return string(c.Backend) == backend || c.Backend.Family() == backend }
		if slices.ContainsFunc(cells, hasBackend) {
			return "*/" + backend
		}
	}
	var candidates []string
	for _, cell := range cells {
		fields := cell.fields()[:len(s.fields)]
		for i, pattern := range s.fields {
			if ok, _ := path.Match(pattern, fields[i]); ok {
				fields[i] = pattern
			}
		}
		candidates = append(candidates, strings.Join(fields, "/"))
	}
	return base.Nearest(strings.Join(s.fields, "/"), slices.Compact(candidates))
}
