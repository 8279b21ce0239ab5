package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
)

// Permanent reports whether asking a source again would give the same error.
func Permanent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || fault.IsInput(err)
}

// MayPass reports whether an error is one of the network, so that a later try may succeed.
func MayPass(err error) bool { return errors.As(err, new(sourceError)) && !Permanent(err) }

// Retry is how hard to try a source. It is brief, as an application's start waits for it.
var Retry = retry.Policy{FirstWait: 200 * time.Millisecond, LongestWait: 10 * time.Second, Tries: func(err error) int {
	if !MayPass(err) {
		return 1
	}
	return 5
}}

// Opener returns an archive's bytes from an offset on.
type Opener func(ctx context.Context, offset int64) (io.ReadCloser, error)

// Download fetches an archive, carrying on where an earlier try or process stopped, and hands it to use once its
// SHA-256 is right. It is kept until use succeeds.
func (s *Store) Download(
	ctx context.Context,
	archive bundles.Archive,
	open Opener,
	progress func(done int64),
	use func(io.Reader) error,
) error {
	err := s.DownloadOnce(ctx, archive, open, progress, use)
	if errors.Is(err, errOtherHash) {
		// The bytes kept from before may have been the wrong ones.
		err = s.DownloadOnce(ctx, archive, open, progress, use)
	}
	return err
}

var errOtherHash = errors.New("its SHA-256 differs")

// DownloadOnce is [Store.Download] without a second try from the start, for a file that the caller can do without.
func (s *Store) DownloadOnce(
	ctx context.Context,
	archive bundles.Archive,
	open Opener,
	progress func(done int64),
	use func(io.Reader) error,
) error {
	if s.missing != nil {
		return s.missing
	}
	path := filepath.Join(s.dir, downloadsDir, archive.SHA256)
	unlock, err := fsutil.Lock(ctx, s.lockPath(archive.SHA256), nil)
	if err != nil {
		return err
	}
	defer unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	err = Retry.Do(ctx, nil, func() (bool, error) { return extend(ctx, path, archive.Size, open, progress) })
	if err != nil {
		return err
	}
	sum, _, err := fsutil.HashFile(path)
	if err != nil {
		return err
	}
	if sum != archive.SHA256 {
		_ = os.Remove(path)
		return fmt.Errorf("%s %w: %w; publish the release again", archive.Name, unpack.ErrDamaged, errOtherHash)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	if err := errors.Join(use(file), file.Close()); err != nil {
		return err
	}
	return os.Remove(path)
}

// DropDownload removes what has arrived of a file that is no longer needed.
func (s *Store) DropDownload(archive bundles.Archive) {
	if s.missing == nil {
		_ = os.Remove(filepath.Join(s.dir, downloadsDir, archive.SHA256))
	}
}

func extend(ctx context.Context, path string, size int64, open Opener, progress func(int64)) (headway bool, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return false, err
	}
	defer file.Close()
	start, err := file.Seek(0, io.SeekEnd)
	if err != nil || start >= size {
		return false, err
	}
	limit := retry.StallLimit()
	ctx, watchdog := retry.Watch(ctx, limit, nil)
	defer watchdog.Stop()
	body, err := open(ctx, start)
	if err != nil {
		return false, FromSource(watchdog.Explain(err))
	}
	defer body.Close()
	buffer := make([]byte, 256<<10)
	for done := start; done < size; {
		n, readErr := body.Read(buffer[:min(int64(len(buffer)), size-done)])
		if _, err := file.Write(buffer[:n]); err != nil {
			return false, err
		}
		done += int64(n)
		progress(done)
		watchdog.Expect(limit)
		if readErr != nil && done < size {
			return done > start, FromSource(
				fmt.Errorf("the download stopped after %d of %d bytes (%w); the next try carries on from there",
					done, size, watchdog.Explain(readErr)),
			)
		}
	}
	return true, nil
}
