package patches

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/release/patch/encode"
)

// results keeps patches under the hashes of what they join, and also that a patch was not worth sending.
type results struct {
	parts     cache.Parts
	temporary bool
}

// openResults uses the build's cache. Publishing needs none, so where that cannot be written, results last for one run.
func openResults() (*results, error) {
	if root, err := fsutil.CacheRoot(); err == nil {
		dir := filepath.Join(root, "parts")
		if os.MkdirAll(dir, 0o755) == nil && fsutil.Writable(dir) {
			return &results{parts: cache.Parts{Dir: dir}}, nil
		}
	}
	dir, err := os.MkdirTemp("", "ggmlpack-patches-")
	return &results{parts: cache.Parts{Dir: dir}, temporary: true}, err
}

func (r *results) close() {
	if r != nil && r.temporary {
		os.RemoveAll(r.parts.Dir)
	}
}

// remember returns the job's patch, which write makes in a folder unless it is known.
func (r *results) remember(j *job, write func(dir string) (bundles.Archive, error)) (File, error) {
	inputs := cache.Inputs{
		"patch for": j.part.Archive.SHA256,
		"content":   strings.Join(hashes(j.content), " "),
		"base":      strings.Join(j.patch.Bases, " "),
		"encoder":   encode.Version,
	}
	archive, entry, err := cache.Remember(r.parts, inputs, write)
	if err != nil {
		return File{}, err
	}
	return File{archive, entry.Path(archive.Name)}, nil
}
