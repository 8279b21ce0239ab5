package config

import (
	"fmt"
	"slices"
	"strings"

	known "github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/config/yamlfile"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func allLevels() (names []string) {
	for _, cell := range matrix.Cells() {
		if !slices.Contains(names, cell.Level) {
			names = append(names, cell.Level)
		}
	}
	return names
}

// These hold the names that one word or glob stands for.
type (
	platforms []matrix.Platform
	backends  []matrix.Backend
	levels    []string
)

func (p *platforms) UnmarshalText(text []byte) (err error) {
	*p, err = expand("", string(text), matrix.ParsePlatform, func(c matrix.Cell) matrix.Platform { return c.Platform })
	return err
}

func (b *backends) UnmarshalText(text []byte) (err error) {
	*b, err = expand("*/", string(text), matrix.ParseBackend, func(c matrix.Cell) matrix.Backend { return c.Backend })
	return err
}

func (l *levels) UnmarshalText(text []byte) (err error) {
	*l, err = expand("*/*/", string(text), matrix.ParseLevel, func(c matrix.Cell) string { return c.Level })
	return err
}

func (platforms) Schema() map[string]any { return examples(matrix.Platforms()) }
func (backends) Schema() map[string]any  { return examples(append(matrix.Backends(), "cuda")) }
func (levels) Schema() map[string]any    { return examples(allLevels()) }

func examples[S ~string](words []S) map[string]any {
	return map[string]any{"type": "string", "examples": words}
}

// expand reads word as one name, or else as the field of a selector that follows prefix.
func expand[S ~string](prefix, word string, parse func(string) (S, error), field func(matrix.Cell) S) ([]S, error) {
	name, unknown := parse(word)
	if unknown == nil {
		return []S{name}, nil
	}
	glob, err := matrix.ParseSelector(prefix + word)
	if err != nil || strings.Contains(word, "/") {
		return nil, unknown
	}
	var names []S
	for _, cell := range matrix.Cells() {
		if glob.Matches(cell) && !slices.Contains(names, field(cell)) {
			names = append(names, field(cell))
		}
	}
	if len(names) == 0 {
		return nil, unknown
	}
	return names, nil
}

func union[S comparable, Group ~[]S](order []S, groups []Group) (names []S) {
	chosen := slices.Concat(groups...)
	for _, name := range order {
		if slices.Contains(chosen, name) {
			names = append(names, name)
		}
	}
	return names
}

type selector struct{ matrix.Selector }

func (s *selector) UnmarshalText(text []byte) (err error) {
	if s.Selector, err = matrix.ParseSelector(string(text)); err == nil {
		_, err = s.Select(matrix.Cells())
	}
	return err
}

func (selector) Schema() map[string]any { return examples([]string{"linux-x64/vulkan", "*/cuda*"}) }

// bundleSelector is a selector that covers all levels of what it names.
type bundleSelector struct{ selector }

func (s bundleSelector) Check() error {
	if fields := strings.Split(s.String(),
		"/"); len(fields) == 3 && fields[2] != "*" &&
		!strings.EqualFold(fields[2], "all") {
		return fmt.Errorf("selector %q names a level, but all levels of a platform are configured together; write %q",
			s, fields[0]+"/"+fields[1])
	}
	return nil
}

// backendName is one backend, or a family such as "cuda".
type backendName string

func (b *backendName) UnmarshalText(text []byte) error {
	var named backends
	if err := named.UnmarshalText(text); err != nil {
		return err
	}
	*b = backendName(named[0])
	if len(named) == 1 {
		return nil
	}
	*b = backendName(named[0].Family())
	if !slices.Equal(named, b.covered()) {
		return fmt.Errorf("%s names several backends; write one entry for each", text)
	}
	return nil
}

// covered lists the backends that the name stands for.
func (b backendName) covered() []matrix.Backend {
	return slices.DeleteFunc(matrix.Backends(), func(backend matrix.Backend) bool {
		return string(backend) != string(b) && backend.Family() != string(b)
	})
}

// targetBackend is a backend that compiles for chosen GPUs, or a family of them.
type targetBackend string

func targetBackends() (names []string) {
	for _, backend := range matrix.Backends() {
		if known.Profile(backend).GPUTarget != nil {
			names = append(names, backend.Family(), string(backend))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (t *targetBackend) UnmarshalText(text []byte) error {
	if err := (*backendName)(t).UnmarshalText(text); err != nil {
		return err
	}
	takesNoTargets := func(b matrix.Backend) bool { return known.Profile(b).GPUTarget == nil }
	if slices.ContainsFunc(backendName(*t).covered(), takesNoTargets) {
		return fmt.Errorf("%s takes no GPU targets; only these do: %s", text, strings.Join(targetBackends(), ", "))
	}
	return nil
}

func (targetBackend) Schema() map[string]any { return map[string]any{"enum": targetBackends()} }

type gpuTarget struct{ phrase }

func (g gpuTarget) spelledFor(backend matrix.Backend) (string, error) {
	target := strings.ToLower(g.text)
	if target == "native" {
		return target, nil
	}
	target, err := known.Profile(backend).GPUTarget(target)
	if err != nil {
		return "", g.Errorf("%v", err)
	}
	return target, nil
}

// phrase is a value that is judged after the whole file has been read.
type phrase struct {
	yamlfile.Position
	text string
}

func (p *phrase) UnmarshalText(text []byte) error {
	p.text = strings.TrimSpace(string(text))
	return nil
}
