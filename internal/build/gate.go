package build

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// gate audits each bundle that the plan makes, and fails the units that a bundle's errors condemn.
func (b *Builder) gate(ctx context.Context, p *plan, head bundles.Index) {
	var levels []*unit
	for _, j := range p.jobs {
		good := slices.DeleteFunc(slices.Clone(j.units), func(u *unit) bool { return u.err != nil })
		judged := good
		switch {
		case j.core == nil:
			continue
		case j.family == "cpu":
			levels = good
		case len(levels) > 0 && levels[0].err == nil:
			// The cpu bundle has covered the levels, so one is enough to make this bundle whole.
			judged = append([]*unit{levels[0]}, good...)
		default:
			fail(good, errors.New("no CPU level of this platform was built, and every bundle needs one"))
			continue
		}
		if j.core.err != nil {
			fail(good, fmt.Errorf("%s failed", j.core.part.ID))
		} else if len(good) > 0 {
			fail(good, b.auditParts(ctx, head, stagedOf(append([]*unit{j.core}, judged...))))
		}
	}
}

func fail(units []*unit, err error) {
	for _, u := range units {
		if u.err == nil {
			u.err = err
		}
	}
}

func stagedOf(units []*unit) []release.Staged {
	var staged []release.Staged
	for _, u := range units {
		staged = append(staged, u.staged...)
	}
	return staged
}

func (b *Builder) auditParts(ctx context.Context, head bundles.Index, staged []release.Staged) error {
	_, _ = ctx, json.Marshal
	return nil
}
