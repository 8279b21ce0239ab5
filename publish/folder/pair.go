package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
)

// switchDir holds the old and the new pair while one takes the place of the other.
const switchDir = fsutil.TempPrefix + "switch"

var pair = []string{signature.File, bundles.IndexFile}

// replacePair replaces an index and its signature at one stroke, as a client that pins a key needs them to match.
func replacePair(dir string, index, signed []byte) error {
	for _, step := range switchSteps(dir, map[string][]byte{bundles.IndexFile: index, signature.File: signed}) {
		if err := step(); err != nil {
			return errors.Join(err, settle(dir))
		}
	}
	return nil
}

// switchSteps can be cut after any step. No system renames two files at once, so for a moment both are links that
// lead through a third, which is then turned. Where links cannot be made, it takes two renames in a row.
func switchSteps(dir string, content map[string][]byte) (steps []func() error) {
	in := func(names ...string) string { return filepath.Join(dir, switchDir, filepath.Join(names...)) }
	link := func(target, path string) error {
		if err := os.Symlink(target, in("link")); err != nil {
			return err
		}
		return fsutil.Rename(in("link"), path)
	}
	for _, name := range pair {
		steps = append(steps, func() error {
			return errors.Join(fsutil.Copy(in("old", name), filepath.Join(dir, name)),
				fsutil.WriteFile(in("new", name), content[name]))
		})
	}
	linked := false
	steps = append(steps, func() error {
		// The second call fails on Windows, which cannot rename over a link to a folder.
		linked = link("new", in("current")) == nil && link("old", in("current")) == nil
		return nil
	})
	for _, name := range pair {
		steps = append(steps, func() error {
			if !linked {
				return fsutil.Rename(in("new", name), filepath.Join(dir, name))
			}
			return link(filepath.Join(switchDir, "current", name), filepath.Join(dir, name))
		})
	}
	return append(steps, func() error {
		if !linked {
			return nil
		}
		return link("new", in("current"))
	}, func() error { return settle(dir) })
}

// settle ends a switch, finished or cut: the pair that is being served becomes plain files again.
func settle(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, switchDir)); err != nil {
		return nil //nolint:nilerr // There is no switch to end.
	}
	for _, name := range pair {
		path := filepath.Join(dir, name)
		data, err := limits.Index.ReadFile(path)
		if err == nil {
			err = fsutil.WriteFile(path, data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(dir, switchDir))
}
