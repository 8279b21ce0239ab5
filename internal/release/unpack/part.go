// Package unpack walks archives. It checks every byte of a part against the index, and lays parts out in a folder.
// The loader links it, so it stays free of heavy imports.
package unpack

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// ErrDamaged is wrapped by every error that means an archive is not what the index says.
var ErrDamaged = errors.New("does not match the index")

// Walk streams a part's archive and calls visit for each file, in the archive's order. A link has no content.
// A file's hash is known only after visit returns, so the caller must discard its work if Walk fails.
func Walk(archive io.Reader, part bundles.Part, visit func(file bundles.File, content io.Reader) error) error {
	damaged := func(cause error) error {
		return fmt.Errorf("part %s (%s) %w: %w", part.ID, part.Archive.Name, ErrDamaged, cause)
	}
	whole := fsutil.NewHasher()
	raw := bufio.NewReaderSize(io.TeeReader(io.LimitReader(archive, part.Archive.Size+1), whole), 256<<10)
	unzipped, err := gzip.NewReader(raw)
	if err != nil {
		return damaged(err)
	}
	pending := slices.Clone(part.Files)
	var visitErr error
	err = walkTar(&Walker{Visit: func(entry Entry, packed io.Reader) error {
		if entry.Mode.IsDir() {
			return nil
		}
		i := slices.IndexFunc(pending, func(f bundles.File) bool { return f.Path == entry.Name })
		if i < 0 || pending[i].Size != entry.Size {
			return fmt.Errorf("unexpected entry %q", entry.Name)
		}
		file := pending[i]
		hasher := fsutil.NewHasher()
		pending = slices.Delete(pending, i, i+1)
		content := &Recorded{Source: io.TeeReader(packed, hasher)}
		if err := visit(file, content); err != nil && content.Err == nil {
			visitErr = err
			return err
		}
		_, _ = io.Copy(io.Discard, content)
		if content.Err == nil && file.Link == "" && hasher.SHA256() != file.SHA256 {
			return fmt.Errorf("the SHA-256 of %s differs", file.Path)
		}
		return content.Err
	}}, unzipped)
	if err != nil {
		return cmp.Or(visitErr, damaged(err))
	}
	if len(pending) > 0 {
		return damaged(fmt.Errorf("%s is missing", pending[0].Path))
	}
	if _, err := io.Copy(io.Discard, raw); err != nil {
		return damaged(err)
	}
	if whole.SHA256() != part.Archive.SHA256 {
		return damaged(errors.New("its SHA-256 differs"))
	}
	return nil
}
