package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// contents is what some parts put in the store.
type contents struct {
	// entries holds the names of folders and downloads.
	entries map[string]bool
	files   map[sealedFile]bool
}

// sealedFile tells a file of a set by its path and seal, with no need to read it.
type sealedFile struct {
	path string
	seal int64
}

func newContents() contents {
	return contents{entries: map[string]bool{}, files: map[sealedFile]bool{}}
}

func (c contents) add(parts []bundles.Part) {
	for _, part := range parts {
		c.entries[partKey(part)] = true
		c.entries[part.Archive.SHA256] = true
		for _, file := range part.Files {
			if file.Link == "" {
				c.files[sealedFile{file.Path, sealTime(file).Unix()}] = true
			}
		}
	}
}

func isSeal(modified time.Time) bool { return !modified.Before(firstSeal) && modified.Before(lastSeal) }

// sealedFiles lists the files that the store has put in a folder.
func sealedFiles(dir string) []sealedFile {
	var files []sealedFile
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if info, err := entry.Info(); err == nil && isSeal(info.ModTime()) {
			files = append(files, sealedFile{path, info.ModTime().Unix()})
		}
		return nil
	})
	return files
}

// removeSealed empties a folder from which a program may have run. What that wrote beside itself has no seal, and stays.
func removeSealed(dir string) error {
	var folders []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case info.IsDir():
			folders = append(folders, path)
		case isSeal(info.ModTime()), info.Mode()&fs.ModeSymlink != 0, info.Name() == bundles.InstalledFile:
			return os.Remove(path)
		}
		return nil
	})
	for _, folder := range slices.Backward(folders) {
		_ = os.Remove(folder)
	}
	return err
}
