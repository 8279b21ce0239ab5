package ggml

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

// ErrOther is wrapped when the process already holds a ggml that is not the one to load.
var ErrOther = errors.New("another ggml")

func stem(path string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(filepath.Base(path)), "lib"), ".")
	return name
}

// Prefix returns what a core with private names puts before "ggml", such as "acme-", and otherwise "".
func Prefix(paths []string) string {
	for _, path := range paths {
		if prefix, ok := strings.CutSuffix(stem(path), "ggml-base"); ok {
			return prefix
		}
	}
	return ""
}

// isCore reports whether a file name is that of libggml or libggml-base.
func isCore(path, prefix string) bool {
	return stem(path) == prefix+"ggml" || stem(path) == prefix+"ggml-base"
}

// Registrar returns the one of a core's libraries that holds the registry of backends: libggml.
func Registrar(paths []string) string {
	return paths[max(0, slices.IndexFunc(paths, func(path string) bool { return stem(path) == Prefix(paths)+"ggml" }))]
}

// OtherCore returns the file that a search of the folders would find in place of libggml or libggml-base, or "".
func OtherCore(paths []string, folders ...string) string {
	for _, path := range paths {
		for _, folder := range folders {
			other := filepath.Join(folder, filepath.Base(path))
			if _, err := os.Stat(other); err != nil {
				continue
			}
			if isCore(path, Prefix(paths)) && !sameContent(path, other) {
				return other
			}
			break
		}
	}
	return ""
}

// LoadCore opens the core's libraries, dependencies first. Opening each by absolute path keeps the host's search path
// from supplying another. A ggml that the process already holds is used if it is the same, and is an error otherwise.
func LoadCore(paths []string) (*API, error) {
	prefix := Prefix(paths)
	paths, err := adoptLoaded(paths, prefix)
	if err != nil {
		return nil, err
	}
	var libraries []dl.Library
	for _, path := range paths {
		library, err := dl.Open(path)
		if err != nil {
			return nil, err
		}
		if isCore(path, prefix) {
			libraries = append(libraries, library)
		}
	}
	return Bind(func(name string) dl.Func {
		for _, library := range libraries {
			if f := library.Func(name); f != 0 {
				return f
			}
		}
		return 0
	})
}

func adoptLoaded(paths []string, prefix string) ([]string, error) {
	paths = slices.Clone(paths)
	present := slices.DeleteFunc(dl.Mapped(), func(path string) bool { return !isCore(path, prefix) })
	// A ggml that is linked into the program, or into a library of another name, would take the modules' calls.
	if f := dl.Process.Func("ggml_init"); f != 0 && !slices.Contains(present, f.File()) {
		present = append(present, f.File())
	}
	for _, other := range present {
		i := slices.IndexFunc(paths, func(path string) bool { return isCore(path, prefix) && sameContent(path, other) })
		if i < 0 {
			return nil, fmt.Errorf(
				"%w%s is already in this process, from %s; two cannot share one, so load only one of them",
				ErrOther, versionIn(other), other,
			)
		}
		if absolute, err := filepath.Abs(other); err == nil {
			paths[i] = absolute
		}
	}
	return paths, nil
}

func sameContent(a, b string) bool {
	sumA, _, errA := fsutil.HashFile(a)
	sumB, _, errB := fsutil.HashFile(b)
	return errA == nil && errB == nil && sumA == sumB
}

func versionIn(path string) string {
	library, err := dl.Open(path)
	if err != nil {
		library = dl.Process
	}
	if version := library.Func("ggml_version"); version != 0 {
		return " (" + dl.String(version.Call()) + ")"
	}
	return ""
}
