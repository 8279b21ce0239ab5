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

// Kernels is the store's folder for the kernels that ggml has compiled. ggml names each after its source and driver,
// so all releases share the folder, and an update compiles only what changed.
type Kernels struct {
	// dir is empty if the store has no folder.
	dir string
}

// KernelsOf touches no file.
func KernelsOf(s *Store) Kernels {
	if s.missing != nil {
		return Kernels{}
	}
	return Kernels{filepath.Join(s.dir, kernelsDir)}
}

// Use returns the folder, or "" if it cannot be made.
func (k Kernels) Use() string {
	if os.MkdirAll(k.dir, 0o755) != nil {
		return ""
	}
	touch(k.dir)
	return k.dir
}

// Trim removes the oldest kernels, if there are too many. ggml compiles again those that it misses.
func (k Kernels) Trim() { _, _ = k.remove(kernelBytes, false) }

// remove keeps the newest that fit in so many bytes, and returns the bytes freed.
func (k Kernels) remove(room int64, dryRun bool) (freed int64, err error) {
	entries, _ := os.ReadDir(k.dir)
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
			err = errors.Join(err, os.RemoveAll(filepath.Join(k.dir, kernel.Name())))
		}
		freed += kernel.Size()
	}
	return freed, err
}

// removeUnusedKernels goes by the folder's time, since ggml leaves no mark on a kernel that it reads.
func (w *sweep) removeUnusedKernels() (freed int64, err error) {
	kernels := KernelsOf(w.store)
	if info, err := os.Stat(kernels.dir); err == nil && w.isOld(info) {
		return kernels.remove(0, w.dryRun)
	}
	return 0, nil
}
