// Package fsutil holds the file operations that must survive a kill or a full disk.
package fsutil

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// TempPrefix starts the name of every file and folder that is still being written.
const TempPrefix = ".ggmlpack-tmp-"

// Write creates or replaces path with what fill writes. Readers see the old file or the whole new one.
func Write(path string, fill func(io.Writer) error) error {
	return WriteNamed(filepath.Dir(path), func(w io.Writer) (string, error) {
		return filepath.Base(path), fill(w)
	})
}

// WriteFile is [Write] for data that is already in memory.
func WriteFile(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteNamed is [Write] for a file in dir whose name depends on its content.
func WriteNamed(dir string, fill func(io.Writer) (name string, err error)) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, TempPrefix+"*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	name, err := fill(temp)
	if err == nil {
		err = errors.Join(temp.Chmod(0o644), temp.Sync())
	}
	if err := errors.Join(err, temp.Close()); err != nil {
		return err
	}
	return Rename(temp.Name(), filepath.Join(dir, name))
}

// Copy writes the content of src to dst as [Write] does.
func Copy(dst, src string) error {
	in, err := os.Open(src)
	if err != nil {
		return err
	}
	defer in.Close()
	return Write(dst, func(w io.Writer) error {
		_, err := io.Copy(w, in)
		return err
	})
}
