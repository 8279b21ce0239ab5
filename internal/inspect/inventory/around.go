package inventory

import (
	"os"
	"path"
	"path/filepath"
)

// Machine returns this machine's file system as a tree with absolute paths. It reads only what is asked for.
func Machine() *Tree {
	r := NewReader(DefaultLimits())
	r.Tree.Rooted = true
	r.lookAround("")
	return r.Tree
}

// lookAround lets the tree find files on disk, relative to base. Links there count as the files that they lead to.
func (r *Reader) lookAround(base string) {
	listed := map[string]bool{}
	r.Tree.around = func(pattern string) {
		if listed[pattern] || path.IsAbs(pattern) && !r.Tree.Rooted {
			return
		}
		listed[pattern] = true
		r.list(base, pattern)
		folders, _ := filepath.Glob(filepath.Join(base, pattern))
		for _, folder := range folders {
			if relative, err := filepath.Rel(base, folder); base != "" && err == nil {
				folder = relative
			}
			folder = filepath.ToSlash(folder)
			if folder != pattern {
				r.list(base, folder)
			}
		}
	}
}

func (r *Reader) list(base, folder string) {
	entries, _ := os.ReadDir(filepath.Join(base, folder))
	for _, entry := range entries {
		file := &File{Path: path.Join(folder, entry.Name()), Origin: Around}
		onDisk := filepath.Join(base, file.Path)
		if entry.IsDir() || r.Tree.At(file.Path) != nil {
			continue
		}
		info, err := os.Stat(onDisk)
		switch {
		case err != nil:
			// The link is kept, to be named as a near miss.
			file.Link, _ = os.Readlink(onDisk)
			if file.Link == "" {
				file.Err = os.ErrPermission
			}
		case info.Mode().IsRegular():
			file.Size = info.Size()
			file.deferred = func() { file.readFromDisk(onDisk, false) }
		default:
			continue
		}
		r.Tree.Add(file)
	}
}
