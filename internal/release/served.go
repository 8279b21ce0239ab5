package release

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// KeptSuffix ends the name of a kept index.
const KeptSuffix = "." + bundles.IndexFile

// KeptIndex names the copy of a version's index that stays in a served folder when another version takes over.
func KeptIndex(index *bundles.Index) string { return index.Name + "-" + index.Version + KeptSuffix }

// KeptIndexes lists the names of the kept indexes in dir.
func KeptIndexes(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), KeptSuffix) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// IsServed reports whether a release was published into dir. Such a folder opens as a release too, but its files
// belong to all the versions that it keeps, and only `publish --keep` may remove any.
func IsServed(dir string) bool {
	names, _ := KeptIndexes(dir)
	return len(names) > 0
}
