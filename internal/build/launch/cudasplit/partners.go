package cudasplit

import (
	"fmt"
	"slices"
)

// registration is a kernel or variable as the host half announces it to the CUDA runtime.
type registration struct {
	name string
	symbol
}

func (r registration) String() string {
	if r.kernel {
		return "kernel " + readable(r.name)
	}
	return "device variable " + readable(r.name)
}

// findPartners returns the device code's name for each registered name.
// Each must have exactly one partner, which every image holds with the host's layout.
func findPartners(registered []registration, images []*image) (map[string]string, error) {
	partners := map[string]string{}
	claimed := map[string]registration{}
	candidates := newNameIndex(images[0].symbols)
	for _, r := range registered {
		found := candidates.find(r.name)
		if len(found) != 1 {
			return nil, fmt.Errorf("%s has %d partners in the device code for %s, and must have one. %s",
				r, len(found), images[0].name, nameAdvice)
		}
		if other, taken := claimed[found[0]]; taken && other.name != r.name {
			return nil, fmt.Errorf("%s and %s have the same partner in the device code. %s", other, r, nameAdvice)
		}
		partners[r.name] = found[0]
		claimed[found[0]] = r
		for _, im := range images {
			partner, ok := im.symbols[found[0]]
			if !ok || partner.kernel != r.kernel {
				return nil, fmt.Errorf("%s has no partner in the device code for %s. %s", r, im.name, nameAdvice)
			}
			if err := r.compareLayout(partner, im.name); err != nil {
				return nil, err
			}
		}
	}
	return partners, nil
}

const (
	nameAdvice   = "Patch it so that its name and template arguments depend on no compiler, platform or GPU target, and hold no lambda"
	layoutAdvice = "Patch it to use types that are alike in both halves"
)

func (r registration) compareLayout(partner symbol, target string) error {
	if slices.Equal(r.fields, partner.fields) {
		return nil
	}
	if !r.kernel {
		return fmt.Errorf("%s has %d bytes on the host and %d on %s. %s",
			r, r.fields[0].size, partner.fields[0].size, target, layoutAdvice)
	}
	for i := range min(len(r.fields), len(partner.fields)) {
		if r.fields[i] != partner.fields[i] {
			return fmt.Errorf("parameter %d has %s on the host and %s on %s, in %s. %s",
				i+1, r.fields[i], partner.fields[i], target, r, layoutAdvice)
		}
	}
	return fmt.Errorf("%s has %d parameters on the host and %d on %s. %s",
		r, len(r.fields), len(partner.fields), target, layoutAdvice)
}
