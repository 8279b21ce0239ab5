package choose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Resolve returns the policy with every name in its usual spelling, and the end user's choice applied.
// A backend that only the offered bundles know, such as a fork's, keeps its own name.
func (p Policy) Resolve(offered []bundles.Bundle) (Policy, error) {
	var backends []matrix.Backend
	for _, bundle := range offered {
		backends = append(backends, bundle.Backend)
	}
	var err error
	if len(p.Only) == 0 {
		if p.Only, err = ParseBackends([]matrix.Backend{matrix.Backend(p.Override)}, backends); err != nil {
			return p, fmt.Errorf("%s: %w", BackendVariable, err)
		}
	}
	for _, list := range []*[]matrix.Backend{&p.Only, &p.Prefer, &p.Without} {
		if *list, err = ParseBackends(*list, backends); err != nil {
			return p, err
		}
	}
	if slices.Contains(p.Without, matrix.CPU) {
		return p, fault.Inputf("the CPU's backend cannot be left out, as ggml needs it; require a GPU instead")
	}
	if p.Level != "" {
		if p.Level, err = matrix.ParseLevel(p.Level); err != nil {
			return p, err
		}
	}
	p.Variant, err = parseVariant(p.Variant, offered)
	return p, err
}

// parseVariant refuses a name that means nothing. One for known hardware is a preference that a release need not meet.
func parseVariant(name string, offered []bundles.Bundle) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	var known []string
	for _, bundle := range offered {
		if strings.EqualFold(bundle.Variant, name) {
			return bundle.Variant, nil
		}
		if bundle.Variant != "" && !slices.Contains(known, bundle.Variant) {
			known = append(known, bundle.Variant)
		}
	}
	if name == "" || hardwareVariants[name] != nil || strings.HasPrefix(name, bundles.Linked+"-") {
		return name, nil
	}
	return "", fault.Inputf("the release has no variant %q; its variants are: %s", name, cmp.Or(base.Join(known), "none"))
}

// Unmet returns the preferred variant and backends that no offered bundle has.
func (p Policy) Unmet(offered []bundles.Bundle) (variant string, backends []matrix.Backend) {
	hasVariant := slices.ContainsFunc(offered, func(b bundles.Bundle) bool { return b.Variant == p.Variant })
	if hardwareVariants[p.Variant] != nil && !hasVariant {
		variant = p.Variant
	}
	backends = base.Filter(
		p.Prefer,
		func(name matrix.Backend) bool { return name != matrix.CPU && !Offers(offered, name) },
	)
	return variant, backends
}

// ParseBackends reads names as people type them: in any case, and several to a string.
func ParseBackends(lists, offered []matrix.Backend) ([]matrix.Backend, error) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(",; \t\r\n\"'", r) }
	known := slices.Concat(offered, matrix.Backends())
	var backends []matrix.Backend
	for _, list := range lists {
		for name := range strings.FieldsFuncSeq(strings.ToLower(string(list)), isSeparator) {
			backend, err := matrix.ParseBackend(name)
			switch {
			case name == "auto":
				continue
			case CoversAny(matrix.Backend(name), known):
				backend = matrix.Backend(name)
			case err != nil:
				return nil, err
			}
			if !slices.Contains(backends, backend) {
				backends = append(backends, backend)
			}
		}
	}
	return backends, nil
}

// Covers reports whether a name, which may be a family's, stands for the backend.
func Covers(name, backend matrix.Backend) bool {
	withoutVersion := strings.TrimRight(string(backend), "0123456789")
	return name == backend || string(name) == backend.Family() || string(name) == withoutVersion
}

// CoversAny reports whether a name stands for one of the backends.
func CoversAny(name matrix.Backend, backends []matrix.Backend) bool {
	return slices.ContainsFunc(backends, func(backend matrix.Backend) bool { return Covers(name, backend) })
}

// Offers reports whether a name stands for the backend of one of the bundles.
func Offers(offered []bundles.Bundle, name matrix.Backend) bool {
	return slices.ContainsFunc(offered, func(b bundles.Bundle) bool { return Covers(name, b.Backend) })
}

// Lists reports whether one of the names stands for the backend.
func Lists(names []matrix.Backend, backend matrix.Backend) bool {
	return slices.ContainsFunc(names, func(name matrix.Backend) bool { return Covers(name, backend) })
}

// indexOrEnd is slices.IndexFunc, but an item that is not there sorts after all that are.
func indexOrEnd[T any](items []T, matches func(T) bool) int {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return i
	}
	return len(items)
}
