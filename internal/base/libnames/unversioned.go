package libnames

import "regexp"

var versioned = regexp.MustCompile(`^(lib[^/]*?)(?:(\.so)(?:\.\d+)+|(?:\.\d+)+(\.dylib))$`)

// Unversioned returns libggml.so for libggml.so.1, and libggml.dylib for libggml.1.dylib.
// It reports false for a name without a version, and for a path with a folder.
func Unversioned(name string) (string, bool) {
	return versioned.ReplaceAllString(name, "$1$2$3"), versioned.MatchString(name)
}
