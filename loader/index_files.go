package loader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// findIndex returns the current index. If another digest is pinned and the folder keeps that version's index, as its
// checksums tell, it returns that one with its name.
func (r *release) findIndex(ctx context.Context, files Source) (data []byte, kept string, err error) {
	if r.installed != nil {
		data, err = files.ReadFile(ctx, bundles.InstalledFile)
		return data, "", err
	}
	digest := r.settings.digest
	if data, err = files.ReadFile(ctx,
		bundles.IndexFile); err != nil || digest == "" ||
		digest == fsutil.HashBytes(data) {
		return data, "", err
	}
	sums, err := files.ReadFile(ctx, "SHA256SUMS")
	if errors.Is(err, errUnreachable) {
		return nil, "", err
	}
	for _, line := range regexp.MustCompile(`(?m)^([0-9a-f]{64}) [ *]([^/\\\r\n]+)\r?$`).FindAllStringSubmatch(string(sums), -1) {
		if line[1] == digest && store.IsKeptIndex(line[2]) {
			data, err = files.ReadFile(ctx, line[2])
			return data, line[2], err
		}
	}
	return data, "", nil
}

// recording notes the files that are read beside an index, which the store keeps with it for use offline.
type recording struct {
	Source
	kept  string
	files map[string][]byte
}

func (r *recording) ReadFile(ctx context.Context, name string) ([]byte, error) {
	data, err := r.Source.ReadFile(ctx, store.KeptName(r.kept, name))
	if err == nil && name != bundles.IndexFile {
		r.files[name] = data
	}
	return data, err
}

// replaying gives an index and the files beside it from the store.
type replaying struct {
	Source
	index []byte
	files map[string][]byte
}

func (r replaying) ReadFile(_ context.Context, name string) ([]byte, error) {
	if name == bundles.IndexFile {
		return r.index, nil
	}
	if data, ok := r.files[name]; ok {
		return data, nil
	}
	return nil, fmt.Errorf("%s was not stored with the index: %w", name, fs.ErrNotExist)
}

// errUnreachable marks a failure that says nothing of what the source holds.
var errUnreachable = errors.New("unreachable")

// asking reads a remote source's small files, with a deadline.
type asking struct {
	Source
	settings *settings
	// brief is set when a stored version is at hand, so that a dead network does not hold up the start for long.
	brief bool
}

func (a asking) ReadFile(ctx context.Context, name string) (data []byte, err error) {
	logger := a.settings.logger
	try := func(limit time.Duration) error {
		limited, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		defer time.AfterFunc(
			retry.StallLimit()/3,
			func() { logger.Warn("waiting for the release", "release", a.String(), "file", name) },
		).Stop()
		if data, err = a.Source.ReadFile(limited, name); err != nil && limited.Err() != nil && ctx.Err() == nil {
			err = retry.Stall(limit)
		}
		return err
	}
	if a.brief {
		err = try(5 * time.Second)
	} else {
		err = store.Retry.Do(ctx, func(cause error, wait time.Duration) {
			logger.Warn("the release did not answer; trying again", "release", a.String(), "cause", cause, "wait", wait)
		}, func() (bool, error) {
			if try(2*retry.StallLimit()) != nil {
				return false, store.FromSource(err)
			}
			return false, nil
		})
	}
	if err != nil && !store.Permanent(err) && ctx.Err() == nil {
		err = fault.Mark(err, errUnreachable)
	}
	return data, err
}
