package jobs

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// Lock renews the locked versions and hashes of the named package sets, or of all.
type Lock struct {
	Config, Out string
	Sets        []string
}

// Locked names the lock file and the sets that changed in it.
type Locked struct {
	Changed []string `json:"changed"`
	File    string   `json:"file"`
}

// Run does the job.
func (j Lock) Run(ctx context.Context, progress *ui.Progress) (*Locked, error) {
	cfg, err := config.Load(j.Config)
	if err != nil {
		return nil, err
	}
	path := cmp.Or(j.Out, tools.LockPath(cfg))
	// Other JSON files have a format number too, and index.json is one of them.
	old, err := limits.Lock.ReadFile(j.Out)
	if errors.Is(err, limits.ErrExceeded) || err == nil && !bytes.Contains(old, []byte(`"hosts"`)) {
		return nil, fault.Inputf("%s is not a lock file, so it is left alone; choose another --out", path)
	}
	lock, err := toolchains.LoadLock(path)
	if err != nil {
		return nil, err
	}
	changed, err := lock.Renew(ctx, j.Sets, progress)
	if err != nil {
		return nil, err
	}
	data, err := lock.Marshal()
	if err != nil {
		return nil, err
	}
	if err := fsutil.WriteFile(path, data); err != nil {
		return nil, err
	}
	return &Locked{append([]string{}, changed...), path}, nil
}
