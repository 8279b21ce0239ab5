package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/publish/internal/succession"
)

// noticeFiles returns the files of the recall notice, if there is one.
func noticeFiles(notice succession.Signed) []file {
	var files []file
	if notice.Data != nil {
		files = append(files, inMemory(recall.File, notice.Data))
	}
	if notice.Signature != nil {
		files = append(files, inMemory(recall.SignatureFile, notice.Signature))
	}
	return files
}

// removeOldNotice removes the files of an earlier notice that the new one does not have.
func removeOldNotice(dir string, notice succession.Signed) error {
	for name, wanted := range map[string][]byte{recall.File: notice.Data, recall.SignatureFile: notice.Signature} {
		if wanted != nil {
			continue
		}
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
