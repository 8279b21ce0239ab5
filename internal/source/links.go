package source

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// links maps the path of each symbolic link in a tree to its target.
type links map[string]string

func (t *Tree) readLinks() error {
	t.links = links{}
	for _, e := range t.files {
		if e.kind == link {
			target, err := t.ReadFile(e.path)
			if err != nil {
				return err
			}
			t.links[e.path] = string(target)
		}
	}
	return nil
}

// follow returns where the link at name ends, going step by step through other links. It fails if a step leaves top.
func (l links) follow(top, name string) (end string, inside bool) {
	at := path.Dir(name)
	steps := []string{path.Base(name)}
	for followed := 0; len(steps) > 0; {
		step := steps[0]
		steps = steps[1:]
		if step == ".." && at == top {
			return "", false
		}
		target, isLink := l[path.Join(at, step)]
		if !isLink {
			at = path.Join(at, step)
			continue
		}
		followed++
		if followed > 40 || path.IsAbs(target) || strings.ContainsAny(target, `\:`) {
			return "", false
		}
		steps = append(strings.Split(target, "/"), steps...)
	}
	return at, true
}

// confine refuses a link through which a build would read files that the tree's hash does not cover.
func (l links) confine(top string) error {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if _, inside := l.follow(top, name); !inside {
			return fmt.Errorf("%s is a link to %s, which leads out of the tree", name, l[name])
		}
	}
	return nil
}

// widen returns a filter that also keeps whatever a kept link leads to.
func (l links) widen(keep func(string) bool) func(string) bool {
	var ends []string
	wide := func(file string) bool {
		return keep(file) ||
			slices.ContainsFunc(ends, func(end string) bool { return end == "." || strings.HasPrefix(file+"/", end+"/") })
	}
	for known := -1; known < len(ends); {
		known = len(ends)
		for name := range l {
			if end, inside := l.follow(".", name); inside && wide(name) && !slices.Contains(ends, end) {
				ends = append(ends, end)
			}
		}
	}
	return wide
}
