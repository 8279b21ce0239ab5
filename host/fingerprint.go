package host

import (
	"os"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// Fingerprint returns a key that changes with the drivers, the devices and the variables that steer them.
// It opens no driver. An answer about this machine may be reused for as long as the key stays the same.
func Fingerprint() string {
	// ggml's variables and the dynamic linker's matter to every interface.
	patterns := []string{"GGML_*", "LD_*", "DYLD_*"}
	var files []string
	for _, row := range apis {
		patterns = slices.Concat(patterns, row.hiding, row.steering, row.related)
		if row.files == nil {
			continue
		}
		own := row.files()
		files = append(files, own...)
		if row.indirect != nil {
			libraries, variables := row.indirect(own)
			files = append(files, libraries...)
			patterns = append(patterns, variables...)
		}
	}
	name, _ := os.Hostname()
	return memo.Key(name, variablesMatching(patterns), files, stamps(files), systemState())
}

func stamps(paths []string) []string {
	var all []string
	for _, path := range paths {
		all = append(all, memo.Stamp(path))
	}
	return all
}
