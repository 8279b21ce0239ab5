package base

import (
	"bytes"
	"os"
	"path"
	"runtime"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
)

// SystemLibraryPaths returns the files that this machine's Linux loader tries for a library that no search path has
// led it to, in order. They need not exist.
func SystemLibraryPaths(name string, musl bool) []string {
	var paths []string
	machine := platforms.ArchOf(runtime.GOARCH).GNU
	folders := []string{
		"/lib/" + machine + "-linux-gnu",
		"/usr/lib/" + machine + "-linux-gnu",
		"/lib64",
		"/usr/lib64",
		"/lib",
		"/usr/lib",
	}
	if musl {
		list, _ := os.ReadFile("/etc/ld-musl-" + machine + ".path")
		folders = append(strings.Fields(strings.ReplaceAll(string(list), ":", " ")), "/lib", "/usr/local/lib", "/usr/lib")
	} else {
		// Every format of the cache ends in a table of paths.
		cache, _ := os.ReadFile("/etc/ld.so.cache")
		for entry := range bytes.SplitSeq(cache, []byte{0}) {
			if bytes.HasSuffix(entry, []byte("/"+name)) && entry[0] == '/' {
				paths = append(paths, string(entry))
			}
		}
	}
	for _, folder := range folders {
		paths = append(paths, path.Join(folder, name))
	}
	return paths
}
