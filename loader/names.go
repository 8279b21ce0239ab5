package loader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// resolve gives every name its usual spelling. A backend that only the release knows, such as a fork's, keeps its own.
func (s *settings) resolve(index *bundles.Index) (err error) {
	s.takeReportedOptions()
	s.replayed = s.replay.failuresIn(index)
	var offered []matrix.Backend
	for _, bundle := range index.Bundles {
		offered = append(offered, bundle.Backend)
	}
	if len(s.only) == 0 {
		if s.only, err = parseBackends([]matrix.Backend{matrix.Backend(s.override)}, offered); err != nil {
			return fmt.Errorf("%s: %w", backendVariable, err)
		}
	}
	if s.only, err = parseBackends(s.only, offered); err != nil {
		return err
	}
	if s.prefer, err = parseBackends(s.prefer, offered); err != nil {
		return err
	}
	if s.without, err = parseBackends(s.without, offered); err != nil {
		return err
	}
	if slices.Contains(s.without, matrix.CPU) {
		return fault.Inputf("the CPU's backend cannot be left out, as ggml needs it; require a GPU instead")
	}
	if s.level != "" {
		if s.level, err = matrix.ParseLevel(s.level); err != nil {
			return err
		}
	}
	return s.resolveVariant(index)
}

// resolveVariant refuses a name that means nothing. One for known hardware is a preference that a release need not meet.
func (s *settings) resolveVariant(index *bundles.Index) error {
	var offered []string
	for _, bundle := range index.Bundles {
		if bundle.Variant != "" && !slices.Contains(offered, bundle.Variant) {
			offered = append(offered, bundle.Variant)
		}
	}
	name := strings.ToLower(strings.TrimSpace(s.variant))
	if i := slices.IndexFunc(offered, func(own string) bool { return strings.EqualFold(own, name) }); i >= 0 {
		s.variant = offered[i]
	} else if s.variant = name; name != "" && !slices.Contains(hardwareVariants, name) && !strings.HasPrefix(name, bundles.Linked+"-") {
		return fault.Inputf("the release has no variant %q; its variants are: %s", name, cmp.Or(join(offered), "none"))
	}
	return nil
}

// hardwareVariants are chosen by themselves on the hardware that they are made for.
var hardwareVariants = []string{"adreno", "jetson"}

// warnOfUnmet tells of each preference that the release holds nothing for.
func (s *settings) warnOfUnmet(index *bundles.Index) {
	if slices.Contains(hardwareVariants, s.variant) &&
		!slices.ContainsFunc(index.Bundles, func(b bundles.Bundle) bool { return b.Variant == s.variant }) {
		s.logger.Warn("the release has no bundle of the preferred variant", "variant", s.variant)
	}
	for _, name := range s.prefer {
		if name != matrix.CPU &&
			!slices.ContainsFunc(index.Bundles, func(b bundles.Bundle) bool { return covers(name, b.Backend) }) {
			s.logger.Warn("the release has no bundle of the preferred backend", "backend", name)
		}
	}
}

func parseBackends(lists, offered []matrix.Backend) ([]matrix.Backend, error) {
	var backends []matrix.Backend
	for _, list := range lists {
		for name := range strings.FieldsFuncSeq(strings.ToLower(string(list)), func(r rune) bool { return strings.ContainsRune(",; \t\r\n\"'", r) }) {
			backend, err := matrix.ParseBackend(name)
			switch {
			case name == "auto":
				continue
			case slices.ContainsFunc(slices.Concat(offered, matrix.Backends()), func(b matrix.Backend) bool { return covers(matrix.Backend(name), b) }):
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

// covers reports whether a name, which may be a family's, stands for the backend.
func covers(name, backend matrix.Backend) bool {
	return name == backend || string(name) == backend.Family() ||
		string(name) == strings.TrimRight(string(backend), "0123456789")
}

func position(names []matrix.Backend, backend matrix.Backend) int {
	return slices.IndexFunc(names, func(name matrix.Backend) bool { return covers(name, backend) })
}

// named lists the backends that the caller or the user named, best first.
func (s *settings) named() []matrix.Backend {
	if len(s.only) > 0 {
		return s.only
	}
	if end := slices.Index(s.prefer, matrix.CPU); end >= 0 {
		return s.prefer[:end]
	}
	return s.prefer
}

func (s *settings) names(backend matrix.Backend) bool { return position(s.named(), backend) >= 0 }

// allows reports whether a bundle other than the CPU's may be chosen.
func (s *settings) allows(bundle bundles.Bundle) bool {
	if position(s.without, bundle.Backend) >= 0 {
		return false
	}
	closed := len(s.only) > 0 || slices.Contains(s.prefer, matrix.CPU)
	return s.names(bundle.Backend) || !closed && !drivers.TraitsOf(bundle).OnRequest
}
