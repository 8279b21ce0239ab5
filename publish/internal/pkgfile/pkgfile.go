// Package pkgfile holds what NuGet packages and wheels share: both are zip files without links, which go to a folder or to a feed.
package pkgfile

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/publish"
)

// Fill has write make packages in a scratch folder, and then moves them into dir.
// It moves none if one would replace a file that ours does not recognise.
func Fill(
	ctx context.Context,
	dir string,
	write func(scratch string) ([]publish.Artifact, error),
	ours func(path string) bool,
) ([]publish.Artifact, error) {
	unlock, err := fsutil.LockFolder(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot write packages in %s: %w", dir, err)
	}
	defer unlock()
	scratch, err := os.MkdirTemp(dir, fsutil.TempPrefix)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	packages, err := write(scratch)
	if err != nil {
		return nil, err
	}
	for _, p := range packages {
		path := filepath.Join(dir, p.Name)
		if _, err := os.Stat(path); err == nil && !ours(path) {
			return nil, release.InTheWay(path, publish.ErrTaken)
		}
	}
	for i, p := range packages {
		if err := os.Rename(filepath.Join(scratch, p.Name), filepath.Join(dir, p.Name)); err != nil {
			return nil, err
		}
		packages[i].Status = publish.Written
	}
	return packages, nil
}

// Entries returns the SHA-256 of each file in a package, or nil if it cannot be read.
func Entries(path string) map[string]string {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil
	}
	defer func() { _ = archive.Close() }()
	sums := map[string]string{}
	for _, file := range archive.File {
		hasher := fsutil.NewHasher()
		content, err := file.Open()
		if err == nil {
			_, err = io.Copy(hasher, content)
			content.Close()
		}
		if err != nil {
			return nil
		}
		sums[file.Name] = hasher.SHA256()
	}
	return sums
}
