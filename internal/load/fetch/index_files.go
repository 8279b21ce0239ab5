package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

var checksumLine = regexp.MustCompile(`(?m)^([0-9a-f]{64}) [ *]([^/\\\r\n]+)\r?$`)

// findIndex returns the current index. If another digest is pinned and the folder keeps that version's index, as its
// checksums tell, it returns that one with its name.
func findIndex(ctx context.Context, files Source, digest string) (data []byte, kept string, err error) {
	data, err = files.ReadFile(ctx, bundles.IndexFile)
	if err != nil || digest == "" || digest == fsutil.HashBytes(data) {
		return data, "", err
	}
	sums, err := files.ReadFile(ctx, "SHA256SUMS")
	if errors.Is(err, ErrUnreachable) {
		return nil, "", err
	}
	for _, line := range checksumLine.FindAllStringSubmatch(string(sums), -1) {
		if name := line[2]; line[1] == digest && store.IsKeptIndex(name) {
			data, err = files.ReadFile(ctx, name)
			return data, name, err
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

// asNotice shows a verifier the recall notice in the index's place, so that one pin covers both.
type asNotice struct{ Source }

func (n asNotice) ReadFile(ctx context.Context, name string) ([]byte, error) {
	if suffix, ok := strings.CutPrefix(name, bundles.IndexFile); ok {
		name = recall.File + suffix
	}
	return n.Source.ReadFile(ctx, name)
}

// ErrUnreachable marks a failure that says nothing of what the source holds.
var ErrUnreachable = errors.New("unreachable")

// asking reads a remote source's small files.
type asking struct {
	Source
	logger *slog.Logger
	// deadline, unless it is zero, is for all the files together, and allows one try of each.
	deadline time.Time
}

func (a asking) ReadFile(ctx context.Context, name string) (data []byte, err error) {
	if a.deadline.IsZero() {
		data, err = a.readPatiently(ctx, name)
	} else {
		data, err = a.readWithin(ctx, name, time.Until(a.deadline).Round(100*time.Millisecond))
	}
	if err != nil && !store.Permanent(err) && ctx.Err() == nil {
		err = fault.Mark(err, ErrUnreachable)
	}
	return data, err
}

func (a asking) readPatiently(ctx context.Context, name string) (data []byte, err error) {
	warn := func(cause error, wait time.Duration) {
		a.logger.Warn("the release did not answer; trying again", "release", a.String(), "cause", cause, "wait", wait)
	}
	err = store.Retry.Do(ctx, warn, func() (headway bool, err error) {
		if data, err = a.readWithin(ctx, name, 2*retry.StallLimit()); err != nil {
			return false, store.FromSource(err)
		}
		return false, nil
	})
	return data, err
}

func (a asking) readWithin(ctx context.Context, name string, limit time.Duration) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	warning := time.AfterFunc(retry.StallLimit()/3, func() {
		a.logger.Warn("waiting for the release", "release", a.String(), "file", name)
	})
	defer warning.Stop()
	data, err := a.Source.ReadFile(limited, name)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return nil, retry.Stall(limit)
	}
	return data, err
}
