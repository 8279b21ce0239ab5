// Package rules is the audit itself. Package audit exports it and adds container images, whose client a publisher of
// plain archives should not have to link.
package rules

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
)

// Options are the caller's choices, as package audit describes them.
type Options struct {
	Policy          string
	Baselines, With []string
}

// Auditor is what stays the same for all that one call judges.
type Auditor struct {
	baseline   baseline
	policy     policy
	companions []*inventory.Tree
}

// New reads the policy and the companions.
func New(ctx context.Context, o Options) (*Auditor, error) {
	accepted, err := readPolicy(o.Policy)
	if err != nil {
		return nil, fault.Mark(err, ErrInvalidOption)
	}
	a := &Auditor{policy: accepted}
	if a.baseline, err = parseBaseline(append(accepted.baselineSettings(), o.Baselines...)); err != nil {
		return nil, fault.Mark(err, ErrInvalidOption)
	}
	for _, path := range o.With {
		tree, err := inventory.Read(ctx, path, inventory.DefaultLimits())
		if err != nil {
			return nil, Unreadable(err)
		}
		a.companions = append(a.companions, tree)
	}
	return a, nil
}

// Parts makes a whole audit of the bundles of an index.
func Parts(
	ctx context.Context,
	index *bundles.Index,
	open func(bundles.Part) (io.ReadCloser, error),
	o Options,
) (*Report, error) {
	a, err := New(ctx, o)
	if err != nil {
		return nil, err
	}
	report, err := a.Release(ctx, index, open)
	if err != nil {
		return nil, Unreadable(err)
	}
	return a.Finish("the release", report)
}

// Local judges a release, a folder, an archive or one library on this machine's disk.
func (a *Auditor) Local(ctx context.Context, path string) (*Report, error) {
	data := ReadIndexFile(filepath.Join(path, bundles.IndexFile))
	if isOurIndex(string(data)) {
		index, err := bundles.Parse(data)
		if err != nil {
			return nil, fault.Inputf("%s: %w", path, err)
		}
		return a.Release(ctx, index, func(part bundles.Part) (io.ReadCloser, error) {
			return os.Open(filepath.Join(path, part.Archive.Name))
		})
	}
	tree, err := inventory.Read(ctx, path, inventory.DefaultLimits())
	if err != nil {
		return nil, err
	}
	return a.Tree(path, tree, nil)
}

// ReadIndexFile returns nothing if the file is absent, or is too large or too odd to be an index.
func ReadIndexFile(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 64<<20 {
		return nil
	}
	data, _ := os.ReadFile(path)
	return data
}

// Release judges the bundles of an index. open gives a part's archive.
func (a *Auditor) Release(
	ctx context.Context,
	index *bundles.Index,
	open func(bundles.Part) (io.ReadCloser, error),
) (*Report, error) {
	reader := inventory.NewReader(inventory.DefaultLimits())
	return a.release(index, func(part bundles.Part) (map[string]*inventory.File, error) {
		archive, err := open(part)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, damagedPart{err}
		}
		if err != nil {
			return nil, err
		}
		defer archive.Close()
		return readPart(ctx, reader, part, archive)
	})
}

func (a *Auditor) finish(report *Report) *Report {
	report.tidy()
	a.policy.apply(report)
	return report
}

// Finish sorts a report and applies the policy. It refuses a report that would pass though no binary was read.
func (a *Auditor) Finish(name string, report *Report) (*Report, error) {
	a.finish(report)
	if len(report.Groups) == 0 && report.Err() == nil {
		return nil, NothingToAudit("%s holds no native library or program that can be read, so there is nothing to audit",
			name)
	}
	return report, nil
}
