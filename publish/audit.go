package publish

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/inspect/rules"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// audit is not repeated for the same index, parts and policy, if this very program has passed them before.
// A failure is never remembered.
func (r *Release) audit(ctx context.Context) error {
	task := ui.New(r.Log).Start("audit " + r.Dir)
	defer task.End()
	inputs, err := r.auditInputs()
	if err != nil {
		// The audit says what is wrong with its input.
		return r.runAudit(ctx)
	}
	var passed bool
	if cache.ReadNote(inputs, &passed) && r.intact(ctx) {
		return nil
	}
	if err := r.runAudit(ctx); err != nil {
		return err
	}
	// The policy may have been edited in the meantime.
	if after, err := r.auditInputs(); err == nil && after.Key() == inputs.Key() {
		cache.WriteNote(inputs, true)
	}
	return nil
}

// auditInputs holds all that decides the verdict, once the parts are known to have the hashes that the index gives.
func (r *Release) auditInputs() (cache.Inputs, error) {
	index, err := r.Index.Marshal()
	inputs := cache.Inputs{"audit of the release": fsutil.HashBytes(index), "ggmlpack": cache.SelfHash()}
	if err != nil || r.Policy == "" {
		return inputs, err
	}
	if info, err := os.Stat(r.Policy); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file that can be read twice", r.Policy)
	}
	inputs["policy"], _, err = fsutil.HashFile(r.Policy)
	return inputs, err
}

// intact reports whether every part's archive has the hash that the index gives.
func (r *Release) intact(ctx context.Context) bool {
	folder := release.Release{Dir: r.Dir, Index: r.Index}
	hashing, ctx := errgroup.WithContext(ctx)
	hashing.SetLimit(runtime.GOMAXPROCS(0))
	for _, part := range r.Index.Parts {
		hashing.Go(func() error {
			if ctx.Err() != nil || !folder.Staged(part).Intact() {
				return fmt.Errorf("%s was not found intact", part.ID)
			}
			return nil
		})
	}
	return hashing.Wait() == nil
}

func (r *Release) runAudit(ctx context.Context) error {
	open := func(part bundles.Part) (io.ReadCloser, error) {
		return os.Open(filepath.Join(r.Dir, part.Archive.Name))
	}
	report, err := rules.Parts(ctx, r.Index, open, rules.Options{Policy: r.Policy})
	if err != nil {
		return err
	}
	if err := report.Err(); err != nil {
		return fault.Mark(fmt.Errorf("%s does not go out: %w", r.Dir, err), ErrAudit)
	}
	return nil
}
