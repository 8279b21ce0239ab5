package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// kernelBytes bounds the compiled kernels, which each new ggml and driver adds to.
const kernelBytes = 512 << 20

// kernelName matches the files that ggml writes, whole or cut short.
var kernelName = regexp.MustCompile(`^[0-9a-f]{64}\.clbin(\.tmp\.\d+)?$`)

// Kernels returns the folder in which ggml may keep compiled kernels, or "" if it cannot be made.
// ggml names each after its source and driver, so all releases share the folder, and an update compiles only what changed.
func (s *Store) Kernels() string {
	dir := filepath.Join(s.dir, kernelsDir)
	if s.missing != nil || os.MkdirAll(dir, 0o755) != nil {
		return ""
	}
	touch(dir)
	return dir
}

// TrimKernels removes the oldest kernels, if there are too many. ggml compiles again those that it misses.
func (s *Store) TrimKernels() {
	if s.missing == nil {
		_, _ = s.removeKernels(kernelBytes, false)
	}
}

// removeKernels keeps the newest that fit in so many bytes, and returns the bytes freed.
func (s *Store) removeKernels(room int64, dryRun bool) (freed int64, err error) {
	dir := filepath.Join(s.dir, kernelsDir)
	entries, _ := os.ReadDir(dir)
	var kernels []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && kernelName.MatchString(entry.Name()) {
			kernels = append(kernels, info)
		}
	}
	slices.SortFunc(kernels, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, kernel := range kernels {
		room -= kernel.Size()
		if room > 0 {
			continue
		}
		if !dryRun {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, kernel.Name())))
		}
		freed += kernel.Size()
	}
	return freed, err
}

// removeUnusedKernels goes by the folder's time, since ggml leaves no mark on a kernel that it reads.
func (w *sweep) removeUnusedKernels() (freed int64, err error) {
	if info, err := os.Stat(filepath.Join(w.store.dir, kernelsDir)); err == nil && w.isOld(info) {
		return w.store.removeKernels(0, w.dryRun)
	}
	return 0, nil
}
