// Package memo remembers the answers of slow questions for as long as the machine stays as it was.
package memo

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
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

var variablePrefixes = strings.Fields(
	`CUDA_ NVIDIA_ __NV_ HIP_ ROCR_ HSA_ ROCM_ GPU_ AMD_ GGML_ VK_ MESA_ DRI_ RADV_ ONEAPI_ SYCL_
	ZE_ ZES_ UR_ OCL_ OPENCL_ RUSTICL_ LD_ DYLD_ XDG_DATA_ XDG_CONFIG_ DISPLAY= WAYLAND_DISPLAY= __VK_ NEO`,
)

// Machine returns a key that changes with the drivers, the devices and the variables that steer them. It opens no driver.
func Machine() string {
	files, layerVariables := drivers.Inputs()
	for i, path := range files {
		files[i] += Stamp(path)
	}
	variables := slices.DeleteFunc(dl.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		// Windows reads names in any letter case.
		entry = strings.ToUpper(entry)
		return !slices.Contains(layerVariables, name) &&
			!slices.ContainsFunc(variablePrefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	slices.Sort(variables)
	name, _ := os.Hostname()
	return Key(name, variables, files, systemState())
}
