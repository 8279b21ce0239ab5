package rules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/config/yamlfile"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// budget limits what the customers of some bundles download. A limit that is absent does not apply.
type budget struct {
	yamlfile.Position
	Bundle   []glob      `yaml:"bundle" split:","`
	Download *byteSize   `yaml:"download"`
	Update   *byteSize   `yaml:"update"`
	Growth   *growthSize `yaml:"growth"`
}

type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	size, ok := ui.ParseSize(string(text))
	if !ok {
		return fmt.Errorf("%q is no size; write one like 500 MB", text)
	}
	*b = byteSize(size)
	return nil
}

// growthSize is a size, or a percentage of the earlier download.
type growthSize string

func (g *growthSize) UnmarshalText(text []byte) error {
	*g = growthSize(strings.TrimSpace(string(text)))
	if _, ok := g.of(0); !ok {
		return fmt.Errorf("%q is no growth; write one like 10%% or 5 MB", text)
	}
	return nil
}

func (g growthSize) of(before int64) (bytes int64, ok bool) {
	number, isShare := strings.CutSuffix(string(g), "%")
	if !isShare {
		return ui.ParseSize(number)
	}
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return int64(float64(before) * percent / 100), err == nil && percent >= 0 && percent < 1e6
}

// overBudget holds downloads to the policy's budgets. Only a download that existed before has an update or a growth.
func (p policy) overBudget(changes []Change) []Finding {
	var found []Finding
	for _, b := range p.Budget {
		for _, c := range changes {
			if c.Kind != KindDownload || !matchesBundle(b.Bundle, c.Bundle) {
				continue
			}
			check := func(key, phrase string, size, limit int64) {
				if size <= limit {
					return
				}
				found = append(found, Finding{
					Rule:     RuleSizeBudget,
					Severity: Error,
					File:     c.Name,
					Name:     key,
					Bundles:  []string{c.Bundle},
					Cause:    key + c.Name,
					Message: fmt.Sprintf("%s "+phrase+", which is %s over the budget of %s at %s.",
						c.Name, ui.Size(size), ui.Size(size-limit), ui.Size(limit), b.Where()),
				})
			}
			if b.Download != nil {
				check("download", "is a download of %s", c.SizeAfter, int64(*b.Download))
			}
			if b.Update != nil && c.What != Added {
				check("update", "is an update of %s", c.Update, int64(*b.Update))
			}
			if b.Growth != nil && c.What != Added {
				limit, _ := b.Growth.of(c.SizeBefore)
				check("growth", "has grown by %s", c.SizeAfter-c.SizeBefore, limit)
			}
		}
	}
	return found
}

// matchesBundle reports whether there are no globs, or one covers the bundle, its backend or its platform.
func matchesBundle(globs []glob, bundle string) bool {
	platform, _, _ := strings.Cut(bundle, "/")
	return matches(globs, bundle) || matches(globs, platform)
}
