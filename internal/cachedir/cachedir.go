// Package cachedir locates the folder that holds the build cache and the loader's store.
package cachedir

import (
	"fmt"
	"os"
	"path/filepath"
)

// Variable names the environment variable that moves the cache.
const Variable = "GGMLPACK_CACHE"

// Root returns the cache's absolute path. It creates nothing.
func Root() (string, error) {
	if dir := os.Getenv(Variable); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("this user has no cache folder (%w); set %s to a writable folder", err, Variable)
	}
	return filepath.Join(dir, "ggmlpack"), nil
}
