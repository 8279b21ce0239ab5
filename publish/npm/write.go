package npm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// top is the folder that holds all of a package's files.
const top = "package/"

func (p *plan) writeAll(ctx context.Context, dir string) ([]pkgfile.Package, error) {
	var done []pkgfile.Package
	for _, pkg := range p.packages {
		name := fileName(pkg.Name, pkg.Version)
		next := pkgfile.Package{ID: pkg.Name, Version: pkg.Version, Path: filepath.Join(dir, name)}
		err := next.Create(p.rel, func(out io.Writer) error {
			tarball := archive.NewTarGz(out)
			return errors.Join(p.write(ctx, tarball, pkg, dir), tarball.Close())
		})
		if err != nil {
			return nil, err
		}
		done = append(done, next)
	}
	return done, nil
}

// write adds the generated files, and then reads each part once.
func (p *plan) write(ctx context.Context, out archive.Writer, pkg *npmPackage, scratch string) error {
	var described []bundles.File
	for _, file := range pkg.files {
		described = append(described, file.File)
	}
	files := append([]pkgfile.File{
		pkgfile.Generated(manifestFile, bundles.RoleData, marshal(pkg.manifest)),
		pkgfile.Generated(licenseFile, bundles.RoleData, pkgfile.Licenses(pkg.Name, p.rel.Index, pkg.parts, described)),
	}, pkg.files...)
	for _, file := range files {
		if file.Part != "" {
			continue
		}
		if err := out.Add(entryOf(file), bytes.NewReader(file.Data)); err != nil {
			return err
		}
	}
	from := release.Release{Dir: p.rel.Dir, Index: p.rel.Index}
	for _, part := range pkg.parts {
		ofPart := slices.DeleteFunc(slices.Clone(files), func(f pkgfile.File) bool { return f.Part != part.ID })
		if len(ofPart) == 0 {
			continue
		}
		err := from.Stream(ctx, part, func(next bundles.File, content io.Reader) error {
			copies := slices.DeleteFunc(slices.Clone(ofPart), func(f pkgfile.File) bool { return f.Source != next.Path })
			return addCopies(out, copies, content, scratch)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addCopies adds the content under each of the names. npm drops links, so each is a file of its own.
func addCopies(out archive.Writer, copies []pkgfile.File, content io.Reader, scratch string) error {
	switch len(copies) {
	case 0:
		return nil
	case 1:
		return out.Add(entryOf(copies[0]), content)
	}
	saved, err := os.CreateTemp(scratch, fsutil.TempPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(saved.Name())
	defer saved.Close()
	if _, err := io.Copy(saved, content); err != nil {
		return err
	}
	for _, file := range copies {
		if err := out.Add(entryOf(file), io.NewSectionReader(saved, 0, file.Size)); err != nil {
			return err
		}
	}
	return nil
}

func entryOf(file pkgfile.File) archive.Entry {
	return archive.Entry{Path: top + file.Path, Mode: unpack.Mode(file.File), Size: file.Size}
}
