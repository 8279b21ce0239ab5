package split

import (
	"fmt"
	"slices"
)

// Registration is a kernel or variable as the host half announces it to the GPU's runtime.
type Registration struct {
	Name string
	Symbol
}

func (r Registration) String() string {
	if r.Kernel {
		return "kernel " + Readable(r.Name)
	}
	return "device variable " + Readable(r.Name)
}

// FindPartners returns the device code's name for each registered name.
// Each must have exactly one partner, which every target's code holds with the host's layout.
func FindPartners(registered []Registration, code []Code) (map[string]string, error) {
	partners := map[string]string{}
	claimed := map[string]Registration{}
	candidates := newNameIndex(code[0].Symbols)
	for _, r := range registered {
		found := candidates.find(r.Name)
		if len(found) != 1 {
			return nil, fmt.Errorf("%s has %d partners in the device code for %s, and must have one. %s",
				r, len(found), code[0].Target, nameAdvice)
		}
		if other, taken := claimed[found[0]]; taken && other.Name != r.Name {
			return nil, fmt.Errorf("%s and %s have the same partner in the device code. %s", other, r, nameAdvice)
		}
		partners[r.Name] = found[0]
		claimed[found[0]] = r
		for _, c := range code {
			partner, ok := c.Symbols[found[0]]
			if !ok || partner.Kernel != r.Kernel {
				return nil, fmt.Errorf("%s has no partner in the device code for %s. %s", r, c.Target, nameAdvice)
			}
			if err := r.compareLayout(partner, c.Target); err != nil {
				return nil, err
			}
		}
	}
	return partners, nil
}

const (
	nameAdvice = "Patch it so that its name and template arguments depend on no compiler, platform or GPU target, and hold no lambda"
	// LayoutAdvice ends each complaint about a size or an offset.
	LayoutAdvice = "Patch it to use types that are alike in both halves"
)

func (r Registration) compareLayout(partner Symbol, target string) error {
	if slices.Equal(r.Fields, partner.Fields) {
		return nil
	}
	if !r.Kernel {
		return fmt.Errorf("%s has %d bytes on the host and %d on %s. %s",
			r, r.Fields[0].Size, partner.Fields[0].Size, target, LayoutAdvice)
	}
	for i := range min(len(r.Fields), len(partner.Fields)) {
		if r.Fields[i] != partner.Fields[i] {
			return fmt.Errorf("parameter %d has %s on the host and %s on %s, in %s. %s",
				i+1, r.Fields[i], partner.Fields[i], target, r, LayoutAdvice)
		}
	}
	return fmt.Errorf("%s has %d parameters on the host and %d on %s. %s",
		r, len(r.Fields), len(partner.Fields), target, LayoutAdvice)
}
