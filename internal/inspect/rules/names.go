package rules

import (
	"path"
	"regexp"
	"strings"
)

// ggmlName returns the stem of one of ggml's libraries without a product's prefix, as in libacme-ggml-base.so, or "".
func ggmlName(name string) string {
	if _, rest, ok := strings.Cut("-"+stem(name), "-ggml"); ok {
		return "ggml" + rest
	}
	return ""
}

// stem returns a library's name without prefix, ending or version: "ggml-base" for libggml-base.so.1 and GGML-BASE.DLL.
func stem(name string) string {
	name = strings.TrimPrefix(strings.ToLower(path.Base(name)), "lib")
	for _, ending := range []string{".so", ".dll", ".dylib"} {
		if i := strings.LastIndex(name, ending); i >= 0 {
			name = name[:i]
			break
		}
	}
	// macOS puts the version before the ending. In "cpu-armv8.2_1" the dot is part of the name.
	for {
		i := strings.LastIndexByte(name, '.')
		if i < 0 || strings.Trim(name[i+1:], "0123456789") != "" || strings.HasSuffix(name[:i], "armv8") ||
			strings.HasSuffix(name[:i], "armv9") {
			return name
		}
		name = name[:i]
	}
}

var trailingVersion = regexp.MustCompile(`(64)?[-_]?[0-9]*$`)

// looseStem also drops the versions that Windows libraries carry, as in cublas64_12.dll and sycl7.dll.
func looseStem(name string) string { return trailingVersion.ReplaceAllString(stem(name), "") }
