// Package limits holds the size limit of each kind of input, and reads an input within its limit.
// A test compares the table with the one in docs/reference.md.
package limits

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

// Limit is the largest size of one kind of input.
type Limit struct {
	// Of names the kind, as in "a key".
	Of    string
	Bytes int64
}

const (
	mib = 1 << 20
	gib = 1 << 30
)

// The limits are far above real use. They stop a model that was named by mistake, or a stream without an end.
var (
	YAML    = Limit{"a configuration or an audit policy", 1 * mib}
	Key     = Limit{"a key or a signature", 1 * mib}
	Options = Limit{"the chooser's options", 1 * mib}
	Lock    = Limit{"a lock file", 16 * mib}
	Report  = Limit{"a host description or a report", 16 * mib}
	Index   = Limit{"an index or a list of files", 64 * mib}
	Patch   = Limit{"a patch to the source", 64 * mib}
	Patches = Limit{"a release's list of patches", 8 * mib}
	Output  = Limit{"a program's output", 256 * mib}
	Source  = Limit{"a source archive", 8 * gib}
)

// All lists the limits for the manual.
func All() []Limit {
	return []Limit{YAML, Key, Options, Lock, Report, Index, Patch, Patches, Output, Source}
}

// ErrExceeded is found by [errors.Is] in the error for an input that is over its limit.
var ErrExceeded = errors.New("over the size limit")

// Size writes the limit as the manual does.
func (l Limit) Size() string {
	if l.Bytes >= gib {
		return fmt.Sprintf("%d GiB", l.Bytes/gib)
	}
	return fmt.Sprintf("%d MiB", l.Bytes/mib)
}

// Exceeded returns the error for an input that is over the limit.
func (l Limit) Exceeded() error {
	err := fault.Inputf("it is larger than %s, the limit for %s; check that it is the right one", l.Size(), l.Of)
	return fault.Mark(err, ErrExceeded)
}

// Copy is [io.Copy] within the limit.
func (l Limit) Copy(to io.Writer, from io.Reader) error {
	copied, err := io.Copy(to, io.LimitReader(from, l.Bytes+1))
	if err == nil && copied > l.Bytes {
		return l.Exceeded()
	}
	return err
}

// ReadAll is [io.ReadAll] within the limit.
func (l Limit) ReadAll(from io.Reader) ([]byte, error) {
	var data bytes.Buffer
	if err := l.Copy(&data, from); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// ReadFile is [os.ReadFile] within the limit. It also bounds a pipe or a device, which has no size.
func (l Limit) ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return l.readAndClose(path, file)
}

// ReadFS is [fs.ReadFile] within the limit.
func (l Limit) ReadFS(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	return l.readAndClose(name, file)
}

func (l Limit) readAndClose(name string, file fs.File) ([]byte, error) {
	defer func() { _ = file.Close() }()
	data, err := l.ReadAll(file)
	if errors.Is(err, ErrExceeded) {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, err
}
