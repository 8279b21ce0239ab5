package nuget

import (
	"errors"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
)

// output is a package that is being written.
type output struct {
	file    *os.File
	zip     archive.Writer
	hasher  *fsutil.Hasher
	limit   int64
	pending int
}

func (o *output) Write(p []byte) (int, error) {
	if o.hasher.Size+int64(len(p)) > o.limit {
		return 0, errTooLarge
	}
	_, _ = o.hasher.Write(p)
	return o.file.Write(p)
}

func (o *output) close() error {
	zip := o.zip
	o.zip = nil
	if zip == nil {
		return nil
	}
	return errors.Join(zip.Close(), o.file.Sync(), o.file.Close())
}
