package publish

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/inspect/rules"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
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
	if missing := r.missing(); len(missing) > 0 {
		return fault.Mark(
			fmt.Errorf(
				"%s lacks what its configuration asks for: %s; build or merge that in, exclude it in ggmlpack.yaml, or give --partial",
				r.Dir,
				strings.Join(missing, ", "),
			),
			ErrIncomplete,
		)
	}
	return nil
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
		name := ""
		if !slices.ContainsFunc(
			r.Index.Bundles,
			func(b bundles.Bundle) bool { return b.Platform == cell.Platform && b.Backend == cell.Backend },
		) {
			name = bundles.Bundle{Platform: cell.Platform, Backend: cell.Backend}.String()
		} else if !slices.ContainsFunc(
			r.Index.Parts,
			func(p bundles.Part) bool { return p.Platform == cell.Platform && p.Level == cell.Level },
		) {
			name = matrix.Cell{Platform: cell.Platform, Backend: matrix.CPU, Level: cell.Level}.String()
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (r *Release) audit(ctx context.Context) error {
	task := ui.New(r.Log).Start("audit " + r.Dir)
	defer task.End()
	report, err := rules.Parts(ctx, r.Index, func(part bundles.Part) (io.ReadCloser, error) {
		return os.Open(filepath.Join(r.Dir, part.Archive.Name))
	}, rules.Options{Policy: r.Policy})
	if err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return fault.Mark(fmt.Errorf("%s does not go out: %w", r.Dir, err), ErrAudit)
	}
	return nil
}
