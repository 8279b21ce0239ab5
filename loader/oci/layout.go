package oci

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/loader"
)

// splitLayout reads DIR or DIR:TAG. dir is "" unless it is an OCI layout.
func splitLayout(location string) (dir, tag string) {
	isLayout := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, registry.LayoutFile))
		return dir != "" && err == nil
	}
	if isLayout(location) {
		return location, ""
	}
	if i := strings.LastIndexByte(location, ':'); i >= 0 && isLayout(location[:i]) {
		return location[:i], location[i+1:]
	}
	return "", ""
}

// IsLayout reports whether location is the folder of an OCI layout, or DIR:TAG.
func IsLayout(location string) bool {
	dir, _ := splitLayout(location)
	return dir != ""
}

// Layout returns the release in an OCI layout, named as DIR:TAG. The tag may be left out if DIR holds one release.
func Layout(location string) (loader.Source, error) {
	dir, tag := splitLayout(location)
	if dir == "" {
		return nil, fault.Inputf("%s is not an OCI layout; `ggmlpack pack --format oci` makes one", location)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	layout, err := registry.OpenLayout(dir)
	if err != nil {
		return nil, err
	}
	if tag == "" {
		if tag, err = layout.OnlyRelease(); err != nil {
			return nil, err
		}
	}
	release, err := layout.Read(tag)
	if err != nil {
		return nil, fault.Inputf("cannot read %s:%s: %w", dir, tag, err)
	}
	notice, signed := layout.ReadNotice(tag)
	return &layoutSource{layout: layout, tag: tag, files: map[string][]byte{
		bundles.IndexFile:    release.Index,
		signature.File:       release.Signature,
		recall.File:          notice,
		recall.SignatureFile: signed,
		heldFile:             []byte(strings.Join(release.Bundles, "\n")),
	}}, nil
}

type layoutSource struct {
	layout *registry.Layout
	tag    string
	files  map[string][]byte
}

func (s *layoutSource) String() string { return s.layout.Dir + ":" + s.tag }

// HeldFile tells the loader that a tag may hold only some of its index's bundles.
func (s *layoutSource) HeldFile() string { return heldFile }

func (s *layoutSource) ReadFile(_ context.Context, name string) ([]byte, error) {
	if s.files[name] == nil {
		return nil, fmt.Errorf("%s of %s: %w", name, s, fs.ErrNotExist)
	}
	return s.files[name], nil
}

func (s *layoutSource) OpenArchive(_ context.Context, archive bundles.Archive, offset int64) (io.ReadCloser, error) {
	digest, err := v1.NewHash("sha256:" + archive.SHA256)
	if err != nil {
		return nil, fault.Input(err)
	}
	file, err := os.Open(s.layout.BlobPath(digest))
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
