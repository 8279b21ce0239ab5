package pkgfile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/publish"
)

// LocalFeed is a folder that clients install from. They cache a package by its version, so as in any feed a version
// never comes to name other content.
type LocalFeed struct {
	Dir string
	// Collides reports whether clients would take the file of that name for p.
	Collides func(p Package, name string) bool
	// MadeByUs reports whether ggmlpack made the file.
	MadeByUs func(path string) bool
}

// Fill has write make packages in a scratch folder, and then moves in those that the folder lacks.
// It moves none if one collides with a file that has other content.
func (l LocalFeed) Fill(ctx context.Context, write Write) ([]publish.Artifact, error) {
	unlock, err := fsutil.LockFolder(ctx, l.Dir)
	if err != nil {
		return nil, fmt.Errorf("cannot write packages in %s: %w", l.Dir, err)
	}
	defer unlock()
	scratch, err := os.MkdirTemp(l.Dir, fsutil.TempPrefix)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	packages, err := write(scratch)
	if err != nil {
		return nil, err
	}
	artifacts := make([]publish.Artifact, len(packages))
	for i, p := range packages {
		if artifacts[i], err = l.compare(p); err != nil {
			return nil, err
		}
	}
	for i, p := range packages {
		if artifacts[i].Status == publish.Written {
			if err := fsutil.Rename(p.Path, filepath.Join(l.Dir, p.Name)); err != nil {
				return nil, err
			}
		}
	}
	return artifacts, nil
}

// compare describes the file that the folder will have for p.
func (l LocalFeed) compare(p Package) (publish.Artifact, error) {
	artifact := p.Artifact
	artifact.Status = publish.Written
	entries, err := os.ReadDir(l.Dir)
	if err != nil {
		return artifact, err
	}
	for _, entry := range entries {
		if entry.Name() != p.Name && !l.Collides(p, entry.Name()) {
			continue
		}
		path := filepath.Join(l.Dir, entry.Name())
		switch {
		case p.SameContent(path):
			artifact = publish.Artifact{Name: entry.Name(), Status: publish.Present}
			if artifact.SHA256, artifact.Size, err = fsutil.HashFile(path); err != nil {
				return artifact, err
			}
		case l.MadeByUs(path):
			err := fmt.Errorf("%s has this version with other content, and is never replaced; give the release a new "+
				"version in ggmlpack.yaml, or pack into an empty folder", path)
			return artifact, fault.Mark(err, publish.ErrTaken)
		default:
			return artifact, release.InTheWay(path, publish.ErrTaken)
		}
	}
	return artifact, nil
}
