// Package memo remembers the answers of slow questions, each under the hash of all that it depends on.
package memo

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// format is part of every key, so an answer of another shape is never read.
const format = 1

// Folder holds answers. It is only ever a short cut: an empty name, a damaged entry or a failed write is a miss.
type Folder string

// Key hashes all that an answer depends on.
func Key(inputs ...any) string {
	data, _ := json.Marshal(append(inputs, format))
	return fsutil.HashBytes(data)[:32]
}

// Get reads a remembered answer, and reports whether there was one.
func (f Folder) Get(key string, answer any) bool {
	if f == "" {
		return false
	}
	data, err := os.ReadFile(filepath.Join(string(f), key))
	sum, body, _ := strings.Cut(string(data), "\n")
	return err == nil && sum == fsutil.HashBytes([]byte(body)) && json.Unmarshal([]byte(body), answer) == nil
}

// Put remembers an answer.
func (f Folder) Put(key string, answer any) {
	if body, err := json.Marshal(answer); err == nil && f != "" {
		_ = fsutil.WriteFile(filepath.Join(string(f), key), append([]byte(fsutil.HashBytes(body)+"\n"), body...))
	}
}

// Forget drops an answer.
func (f Folder) Forget(key string) {
	if f != "" {
		_ = os.Remove(filepath.Join(string(f), key))
	}
}

// Stamp returns text that changes when the file is replaced, written, created or removed.
func Stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(path, info.Size(), info.ModTime().UnixNano(), info.Mode(), identity(info))
}
