package publish

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Check returns the reason why the release must not go out, if there is one: it lacks a wanted cell, or it fails
// the audit. Once it has passed, it is not repeated.
func (r *Release) Check(ctx context.Context) error {
	if r.checked {
		return nil
	}
	if err := r.CheckComplete(); err != nil {
		return err
	}
	if err := r.audit(ctx); err != nil {
		return err
	}
	r.checked = true
	return nil
}

// CheckComplete is the part of [Release.Check] that looks for the wanted cells.
func (r *Release) CheckComplete() error {
	missing := r.missing()
	if len(missing) == 0 {
		return nil
	}
	err := fmt.Errorf("%s lacks what its configuration asks for: %s; build or merge that in, exclude it in "+
		"ggmlpack.yaml, or give --partial", r.Dir, strings.Join(missing, ", "))
	return fault.Mark(err, ErrIncomplete)
}

// CheckSignature returns an error if the release has a signature that is damaged, or older than its index.
func (r *Release) CheckSignature() error {
	if r.Signature == nil {
		return nil
	}
	if err := signature.Current(r.IndexData, r.Signature); err != nil {
		return fault.Mark(
			fmt.Errorf("%s %w; run `ggmlpack sign` again, or delete it", filepath.Join(r.Dir, signature.File), err),
			ErrStaleSignature,
		)
	}
	return nil
}

// missing names a bundle that is absent once, and not for each of its levels.
func (r *Release) missing() []string {
	var names []string
	for _, cell := range r.Wanted {
		hasBundle := slices.ContainsFunc(r.Index.Bundles, func(b bundles.Bundle) bool {
			return b.Platform == cell.Platform && b.Backend == cell.Backend
		})
		hasLevel := slices.ContainsFunc(r.Index.Parts, func(p bundles.Part) bool {
			return p.Platform == cell.Platform && p.Level == cell.Level
		})
		name := ""
		if !hasBundle {
			name = bundles.Bundle{Platform: cell.Platform, Backend: cell.Backend}.String()
		} else if !hasLevel {
			name = matrix.Cell{Platform: cell.Platform, Backend: matrix.CPU, Level: cell.Level}.String()
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
