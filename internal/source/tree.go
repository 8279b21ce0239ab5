package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// Tree is ggml's source, alone or inside a CMake project. It is safe for use by many goroutines.
type Tree struct {
	// Dir holds the files. It may be the user's own folder and hold more: never write to it, and build in a Mirror.
	Dir string
	// GGMLDir is the slash path of ggml inside Dir: "." when the tree is ggml alone.
	GGMLDir string
	// Version is what ggml's CMake file states, or 0.0.0 for a tree from before ggml had versions.
	Version string
	// Commit is ggml's commit before any patch, or empty if that is not known.
	Commit string
	// History is that of a project that carries ggml, before any patch.
	History History
	// SHA256 is the hash of the whole tree's content, after any patch.
	SHA256 string

	// origin names the tree in messages.
	origin string
	files  manifest
	links  links
	facts  facts
	// repair fetches a cached tree again. It is nil for a user's folder.
	repair func() error
}

// Files lists the slash paths of the tree's files, sorted.
func (t *Tree) Files() []string {
	paths := make([]string, len(t.files))
	for i, e := range t.files {
		paths[i] = e.path
	}
	return paths
}

// Digest hashes the paths and content of the files that keep accepts, and of those that kept links lead to. It does no I/O.
func (t *Tree) Digest(keep func(path string) bool) string {
	if keep == nil {
		return t.SHA256
	}
	return t.files.digest(t.links.widen(keep))
}

// Hashes returns the SHA-256 of each file that [Tree.Digest] would cover, by its path.
func (t *Tree) Hashes(keep func(path string) bool) map[string]string {
	hashes := map[string]string{}
	if keep != nil {
		keep = t.links.widen(keep)
	}
	for _, e := range t.files {
		if keep == nil || keep(e.path) {
			hashes[e.path] = e.sha256
		}
	}
	return hashes
}

// IsLocked reports whether the tree is one of the locked versions of ggml, with nothing changed or added.
func (t *Tree) IsLocked() bool {
	return slices.ContainsFunc(lockedVersions(), func(locked Locked) bool { return locked.SHA256 == t.SHA256 })
}

// HasOption reports whether ggml's CMake files declare the option or cache variable.
func (t *Tree) HasOption(name string) bool { return slices.Contains(t.facts.options, name) }

// Options lists the options and cache variables that ggml's CMake files declare.
func (t *Tree) Options() []string { return slices.Clone(t.facts.options) }

// Levels lists the CPU levels that the tree defines, for all platforms together.
func (t *Tree) Levels() []string { return slices.Clone(t.facts.levels) }

// HasBackend reports whether the tree has the backend of that family, such as "cuda".
func (t *Tree) HasBackend(family string) bool { return slices.Contains(t.facts.backends, family) }

// ReadFile returns the file at a slash path, checked against the tree's hash.
func (t *Tree) ReadFile(path string) (data []byte, err error) {
	e, found := t.files.find(path)
	if !found {
		return nil, &fs.PathError{Op: "read", Path: t.origin + ": " + path, Err: fs.ErrNotExist}
	}
	err = t.repairing(func() error {
		content, err := e.open(t.Dir)
		if err != nil {
			return changedError{path, err}
		}
		defer content.Close()
		if data, err = io.ReadAll(content); err != nil || fsutil.HashBytes(data) != e.sha256 {
			return changedError{path, err}
		}
		return nil
	})
	return data, err
}

// checkShipped verifies the headers and licences, which go into a release even when nothing is compiled.
func (t *Tree) checkShipped() error {
	include := path.Join(t.GGMLDir, "include") + "/"
	shipped := slices.DeleteFunc(slices.Clone(t.files), func(e entry) bool {
		return !strings.HasPrefix(e.path, include) && path.Base(e.path) != "LICENSE"
	})
	return t.repairing(func() error { return shipped.verify(t.Dir) })
}

// Mirror makes dir an exact copy of the tree. Files that already agree keep their times, so a build there stays incremental.
// The caller must keep others out of dir meanwhile.
func (t *Tree) Mirror(dir string) error {
	return t.repairing(func() error { return t.files.mirror(t.Dir, dir) })
}

// changedError says that a file no longer is what the manifest recorded.
type changedError struct {
	path  string
	cause error
}

func (e changedError) Error() string {
	if e.cause != nil {
		return e.cause.Error()
	}
	return e.path + " has other content"
}

func (t *Tree) repairing(read func() error) error {
	err := read()
	if !errors.As(err, new(changedError)) {
		return err
	}
	if t.repair == nil {
		return fmt.Errorf("%s changed during the build (%w); run the command again", t.origin, err)
	}
	if again := t.repair(); again != nil {
		return fmt.Errorf("the cached copy of %s is damaged (%w), and it could not be replaced: %w", t.origin, err, again)
	}
	if err := read(); err != nil {
		return fmt.Errorf(
			"the cached copy of %s is still damaged after a new fetch (%w); delete %s and run the command again",
			t.origin, err, t.Dir,
		)
	}
	return nil
}
