package store

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// StoredFiles finds the files of the stored parts by their SHA-256. It goes by their seals, so it needs no index, and finds
// what any loader has stored from any source. Whoever uses such a file checks the result.
type StoredFiles map[int64][]storedFile

type storedFile struct {
	path string
	size int64
}

// StoredFiles lists what the store has now.
func (s *Store) StoredFiles() StoredFiles {
	files := StoredFiles{}
	if s.missing != nil {
		return files
	}
	// What cannot be read is not there.
	_ = filepath.WalkDir(filepath.Join(s.dir, partsDir), func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil {
			return nil
		}
		if entry.IsDir() && isTemporary(entry.Name()) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			seal := info.ModTime().UnixNano()
			files[seal] = append(files[seal], storedFile{path, info.Size()})
		}
		return nil
	})
	return files
}

// Find returns the path of a file that has the SHA-256, or "".
func (c StoredFiles) Find(sha256 string) string {
	wanted := bundles.File{SHA256: sha256}
	found := c[sealTime(wanted).UnixNano()]
	// A seal has only 28 bits of the hash, so among thousands of files two may share one.
	ambiguous := slices.ContainsFunc(found, func(f storedFile) bool { return f.size != found[0].size })
	for _, file := range found {
		if !ambiguous || Verify(file.path, wanted) == nil {
			return file.path
		}
	}
	return ""
}
